/* rham equilibrium */
#include "job.h"

#include <rham/equilibrium.h>

bool run_equilibrium(struct job *job)
{
  const char *path = job->options.output;
  if (!path) return REFUSE(job, "equilibrium needs --output FILE");
  named_parameters given;
  if (!parse_named_parameters(job, job->options.subject, &given)) return false;

  const rham_equilibrium_desc desc = {
      .name = given.name, .parameters = given.parameters, .parameter_count = given.count};
  rham_equilibrium *equilibrium = NULL;
  rham_equilibrium_info info = {0};
  const bool done = succeeded(job, rham_equilibrium_create(job->ctx, &desc, &equilibrium)) &&
                    succeeded(job, rham_equilibrium_describe(equilibrium, &info)) &&
                    succeeded(job, rham_equilibrium_write_geqdsk(equilibrium, path, 0, 0));
  rham_equilibrium_release(&equilibrium);
  if (!done) return false;

  report_number(&job->report, "axis_r", info.axis_r);
  report_number(&job->report, "axis_z", info.axis_z);
  report_number(&job->report, "b_axis", info.b_axis);
  report_text(&job->report, "output", path);
  return true;
}
