"""Writes scipy_dop853.csv: the work and error of SciPy's DOP853 on three problems.

Usage: python scipy_dop853.py > scipy_dop853.csv
"""
import numpy as np
import scipy
from scipy.integrate import solve_ivp

MU = 0.012277471


def arenstorf(_, s):
    x, y, vx, vy = s
    earth = (1 - MU) / ((x + MU) ** 2 + y * y) ** 1.5
    moon = MU / ((x - 1 + MU) ** 2 + y * y) ** 1.5
    return vx, vy, x + 2 * vy - earth * (x + MU) - moon * (x - 1 + MU), y - 2 * vx - (earth + moon) * y


def pleiades(_, s):
    dx, dy = s[:7] - s[:7, None], s[7:14] - s[7:14, None]
    pull = np.arange(1, 8) / (dx * dx + dy * dy + np.eye(7)) ** 1.5
    return np.r_[s[14:], (pull * dx).sum(1), (pull * dy).sum(1)]


def brusselator(_, s):
    reaction = s[0] ** 2 * s[1]
    return 1 + reaction - 4 * s[0], 3 * s[0] - reaction


STARS = [3, 3, -1, -3, 2, -2, 2, 3, -3, 2, 0, 0, -4, 4, 0, 0, 0, 0, 0, 1.75, -1.5, 0, 0, 0, -1.25, 1, 0, 0]
PROBLEMS = [
    ("Arenstorf", arenstorf, 17.0652165601579625588917206249, [0.994, 0, 0, -2.00158510637908252240537862224]),
    ("Pleiades", pleiades, 3, STARS),
    ("Brusselator", brusselator, 20, [1.5, 3]),
]

print(f"# SciPy {scipy.__version__}: problem, rtol = atol, evaluations, relative error")
for name, f, end, start in PROBLEMS:
    true = solve_ivp(f, (0, end), start, "DOP853", rtol=2.3e-14, atol=1e-16).y[:, -1]
    for tol in np.logspace(-5, -11, 25):
        s = solve_ivp(f, (0, end), start, "DOP853", rtol=tol, atol=tol)
        print(f"{name},{tol:.3g},{s.nfev},{np.linalg.norm(s.y[:, -1] - true) / np.linalg.norm(true):.3g}")
