/* Gauss-Legendre rules, by Newton's method on the Legendre polynomial. */
#include "spline/spline.h"

#include <math.h>

static void legendre(int n, long double z, long double *value, long double *slope)
{
  long double before = 1, now = z;
  for (int k = 2; k <= n; k++) {
    const long double next = ((2 * k - 1) * z * now - (k - 1) * before) / k;
    before = now;
    now = next;
  }
  *value = now;
  *slope = n * (before - z * now) / (1 - z * z);
}

void rham_gauss_rule(int count, double *points, double *weights)
{
  for (int i = 0; 2 * i < count; i++) {
    long double z = cos(RHAM_PI * (i + 0.75) / (count + 0.5)), value = 0, slope = 1;
    for (int step = 0; step < 6; step++) { /* the guess has two digits, and each step doubles them */
      legendre(count, z, &value, &slope);
      z -= value / slope;
    }
    points[i] = (double)((1 - z) / 2);
    points[count - 1 - i] = (double)((1 + z) / 2);
    weights[i] = weights[count - 1 - i] = (double)(1 / ((1 - z * z) * slope * slope));
  }
}
