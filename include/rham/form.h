/* Bilinear forms, as operators with the pole and the walls applied. Everything here is collective. */
#ifndef RHAM_FORM_H
#define RHAM_FORM_H

#include "rham/field.h"

RHAM_BEGIN_DECLS

/** The integral of (test operand) . W (trial operand). */
typedef struct {
  rham_derivative test, trial;
  rham_frame frame;
  rham_region region;
  /* W: one component, if the two operands have one size; or a row-major matrix [test size][trial size]. An array of
   * values lies on rham_derham_quadrature() of the region. The form keeps the callback, or a reference to the array. */
  rham_function weight;
  int64_t reserved[4];
} rham_term;

typedef struct {
  rham_space_id test, trial; /* the codomain and the domain */
  const rham_term *terms;    /* summed; 1 to 64 */
  int term_count;
  rham_storage storage; /* RHAM_STORAGE_AUTO: that of the complex. One that does not apply is refused */
  int64_t reserved[8];
} rham_form_desc;

RHAM_API rham_status rham_form_create(rham_derham *derham, const rham_form_desc *desc, rham_op **out);
/** Assemble again in place, from what the weights' callbacks and arrays give now. A failure keeps the old matrix. */
RHAM_API rham_status rham_form_update(rham_op *form);

/** The storage in use, which an update may change; RHAM_STORAGE_AUTO if the operator is no form. Not collective. */
RHAM_API rham_storage rham_form_storage(const rham_op *form);

/** The mass matrix M0, M1, M2, M3 or Mv. weight may be NULL, a scalar or, for vector fields, a Cartesian 3 x 3. */
RHAM_API rham_status rham_derham_mass(rham_derham *derham, rham_space_id id, const rham_function *weight,
                                      rham_op **out);
/** G^T M1 G on V0, C^T M2 C on V1 or D^T M3 D on V2, as one form; the weight is that of the mass matrix inside. */
RHAM_API rham_status rham_derham_stiffness(rham_derham *derham, rham_space_id id, const rham_function *weight,
                                           rham_op **out);

RHAM_END_DECLS
#endif
