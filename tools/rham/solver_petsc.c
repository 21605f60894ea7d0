#include "solver.h"

#include <rham/petsc.h>

static PetscErrorCode initialize(const struct options *options)
{
  /* PETSc skips the first argument as the program's name, and keeps these two addresses. */
  static int count;
  static char **arguments;
  count = options->petsc_count + 1;
  arguments = options->petsc_count ? options->petsc_arguments - 1 : NULL;
  PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL)); /* the job prints the message, once */
  return arguments ? PetscInitialize(&count, &arguments, NULL, NULL) : PetscInitializeNoArguments();
}

static PetscErrorCode read_names(linear_solver *solver)
{
  char method[48] = "";
  PetscCall(PetscOptionsGetString(NULL, NULL, "-ksp_type", method, sizeof method, NULL));
  snprintf(solver->name, sizeof solver->name, "petsc %s", *method ? method : "cg");
  PetscCall(PetscOptionsGetString(NULL, NULL, "-pc_type", solver->preconditioner, sizeof solver->preconditioner, NULL));
  if (strcmp(solver->preconditioner, PCSHELL) == 0) *solver->preconditioner = '\0';
  return 0;
}

bool start_petsc(struct job *job, linear_solver *solver)
{
  solver->solve = rham_petsc_solve;
  PetscErrorCode code = initialize(&job->options);
  if (code == 0) code = read_names(solver);
  return rham_petsc_status(job->ctx, code) == RHAM_OK || REFUSE(job, "%s", rham_last_error(job->ctx));
}

void finish_petsc(void)
{
  PetscBool started = PETSC_FALSE;
  if (PetscInitialized(&started) == 0 && started) (void)PetscFinalize();
}
