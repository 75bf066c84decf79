"""pytorch-mppi as a local planner, with Nav2's default numbers of rollouts and steps."""

from benchmarks.harness import seconds_each

ROLLOUTS = 1000
STEPS = 56
STEP_SECONDS = 0.05
CELL = 0.05  # m
CELLS = 120  # a side of its local costmap, which it is given ready-made


def seconds_a_step() -> float:
    """Its costs are the fewest that avoid anything: a costmap's value, and the distance from one point."""
    import torch
    from pytorch_mppi import MPPI

    torch.set_num_threads(1)
    costmap = torch.rand(CELLS, CELLS)
    target = torch.tensor([2.0, 0.5])

    def dynamics(state: torch.Tensor, command: torch.Tensor) -> torch.Tensor:
        speed, turn_rate = command.unbind(dim=1)
        rates = torch.stack([speed * state[:, 2].cos(), speed * state[:, 2].sin(), turn_rate], dim=1)
        return state + STEP_SECONDS * rates

    def cost(state: torch.Tensor, command: torch.Tensor) -> torch.Tensor:
        cells = (state[:, :2] / CELL + CELLS / 2).long().clamp(0, CELLS - 1)
        return costmap[cells[:, 0], cells[:, 1]] + (state[:, :2] - target).norm(dim=1)

    limits = {"u_min": torch.tensor([-0.35, -1.9]), "u_max": torch.tensor([0.5, 1.9])}
    noise = torch.diag(torch.tensor([0.2, 0.4]) ** 2)
    planner = MPPI(dynamics, cost, 3, noise, num_samples=ROLLOUTS, horizon=STEPS, **limits)
    with torch.no_grad():
        return seconds_each(lambda: planner.command(torch.zeros(3)), duration=3.0)
