"""Three solvers for one array problem. Nothing here knows about names or tables."""

from .convex import solve_convex
from .newton import solve_newton
from .proximal import solve_proximal

SOLVERS = {"newton": solve_newton, "proximal": solve_proximal, "cvxpy": solve_convex}
