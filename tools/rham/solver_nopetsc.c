#include "solver.h"

bool start_petsc(struct job *job, linear_solver *solver)
{
  (void)solver;
  return REFUSE(job, "--petsc: this rham was built without PETSc (option RHAM_PETSC)");
}

void finish_petsc(void) {}
