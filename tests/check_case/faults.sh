#!/bin/sh
# usage: faults.sh CHECK_CASE REFERENCE_FOLDER
# check_case must fail on each damaged copy of a case, for the right reason, and pass one that is only laid out anew.
set -eu
program=$1
case=$2/mapping-colella.case
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

awk 'found { $1 = sprintf("%.17g", $1 * (1 + 1e-9)) } { found = /^det /; print }' "$case" >altered.case
awk 'found { $1 = "nan" } { found = /^det /; print }' "$case" >nan.case
sed 's/^Ginv /Ginverse /' "$case" >unknown-key.case
sed 's/^kind = .*/kind = mapping3/' "$case" >unknown-kind.case
sed 's/^G /DFinv /' "$case" >twice.case
sed 's/^det \[12\]/det [13]/' "$case" >short-array.case
sed 's/^det \[12\]/det [11]/' "$case" >long-array.case
sed 's/^params = .*/params = 2 3 0.1/' "$case" >few-parameters.case
sed '$d' "$case" >cut-off.case
sed '/^F /,$d' "$case" >no-result.case
: >empty.case
awk 'NR == 1 { printf "\357\273\277" } { gsub(/ /, "\t"); printf "%s\r\n", $0 }' "$case" >windows.case

status=0
"$program" ./*.case missing.case >report || status=$?
if [ "$status" = 77 ]; then
  cat report
  exit 77
fi

expect() {
  awk -v file="$1.case" '/^[^ ]/ { inside = ($0 == file || $0 == "./" file) } inside' report | grep -q -- "$2" && return
  cat report
  echo "faults.sh: the report on $1.case lacks \"$2\""
  exit 1
}
expect altered 'det .*OFF.*entry 0 '
expect nan '"nan" is no finite number'
expect unknown-key 'unknown key Ginverse'
expect unknown-kind 'unknown kind'
expect twice 'DFinv was already given'
expect short-array 'det has only 12 of its 13'
expect long-array 'neither a key nor a value'
expect few-parameters 'params has 3 values, but needs 4'
expect cut-off 'cut off'
expect no-result 'holds no result'
expect empty 'kind is missing'
expect missing 'cannot open'
expect windows 'passed on'
tail -n 1 report | grep '^1 of 13 cases passed'
[ "$status" = 1 ]
