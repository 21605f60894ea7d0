/* The inside of a mapping. Constructors here are local, and the caller releases *out after a failure too. */
#ifndef RHAM_MAPPING_MAPPING_H
#define RHAM_MAPPING_MAPPING_H

#include "core/kernel.h"
#include "core/memory.h"
#include "mapping/geometry.h"
#include "mapping/traits.h"
#include "rham/kernel/mapping.h"
#include "spline/spline.h"

RHAM_BEGIN_DECLS

struct rham_mapping {
  rham_object object;
  const char *name;
  rham_parameter parameters[RHAM_MAX_MAPPING_PARAMETERS];
  int parameter_count;
  rham_traits traits;
  rham_mapping_view view; /* for the host */

  rham_spline *splines[3];
  double *control_points;
  rham_buffer table; /* the view's control points, then each spline's breaks, knots and first indices */
  int64_t spline_at[3];

  rham_buffer boxes; /* for the inverse map, which makes them on first use */
};

/* The number of directions that are not swept. */
static inline int rham_mapping_dimension(const rham_mapping *mapping)
{
  return mapping->view.sweep == RHAM_SWEEP_NONE ? 3 : 2;
}

/* An object with these traits, and the sweep that they imply. */
rham_status rham_mapping_new(rham_ctx *ctx, const char *name, const rham_traits *traits, rham_mapping **out);

/* For apply code: false after deferring a failure. */
bool rham_mapping_view_on(const rham_mapping *mapping, bool device, rham_mapping_view *view);

/* The cross-section of an analytic mapping, on the host. */
rham_section rham_mapping_section(const rham_mapping *mapping, double eta1, double eta2);

/* rham_mapping_create_spline(). */
rham_status rham_mapping_build_spline(rham_ctx *ctx, const char *name, const rham_spline_mapping_desc *desc,
                                      rham_mapping **out);

/* A spline mapping with the sweep of another one, but these splines and control points. */
rham_status rham_mapping_with_net(const rham_mapping *like, rham_spline *const splines[3], const double *control_points,
                                  rham_mapping **out);

/* An analytic mapping with its cross-section interpolated in these two splines. */
rham_status rham_mapping_fit(const rham_mapping *analytic, const char *name, rham_spline *const splines[2],
                             rham_mapping **out);

/* rham_geometry_create(), for fields on the host or on the device. */
rham_status rham_geometry_create_on(const rham_mapping *mapping, bool device, const int count[3],
                                    const double *const eta[3], rham_geometry **out);

/* F and DF along eta3, on one line of a grid that resolves the mapping. A swept one has only eta3 = 0. */
typedef struct {
  int count;
  double eta[2], spacing[2];
  const double *eta3, *spacing3;
  rham_geometry_fields fields;
} rham_survey_line;

rham_status rham_mapping_survey(const rham_mapping *mapping, void (*visit)(const rham_survey_line *line, void *state),
                                void *state);

/* Refuse a mapping that folds over, and set the orientation of one that does not. */
rham_status rham_mapping_check_folds(rham_mapping *mapping);

RHAM_END_DECLS
#endif
