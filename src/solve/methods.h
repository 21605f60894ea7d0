/* The methods behind rham_preconditioner_create(). Each is collective, and the caller releases *out after a failure
 * too. One that does not apply to the form returns RHAM_ERR_UNSUPPORTED, with the reason, on every rank. */
#ifndef RHAM_SOLVE_METHODS_H
#define RHAM_SOLVE_METHODS_H

#include "feec/form.h"

typedef rham_status rham_preconditioner_builder(rham_op *form, rham_derham *derham, rham_space_id id, rham_op **out);

rham_preconditioner_builder rham_averaged_build, rham_scaled_build;

#endif
