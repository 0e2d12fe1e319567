"""A* (Hart, Nilsson and Raphael, 1968)."""

from heapq import heappop, heappush

from snapnav_planner.grid import Cell, Graph


def astar(graph: Graph, start: Cell, goal: Cell) -> list[Cell]:
    """A cheapest path, with both its ends. It is empty if there is none."""
    first, last, weights = graph.number(start), graph.number(goal), graph.weights
    costs, came_from = {first: 0}, {first: first}
    # Of equal estimates the farthest along goes first, so that open ground is crossed and not flooded.
    queue = [(0, 0, first)]
    while queue:
        _, spent, here = heappop(queue)
        if here == last:
            path = [last]
            while path[-1] != first:
                path.append(came_from[path[-1]])
            return [graph.cell(number) for number in reversed(path)]
        if -spent > costs[here]:
            continue
        for step, length in graph.steps:
            if weight := weights[there := here + step]:
                cost = length * weight - spent
                if there not in costs or cost < costs[there]:
                    costs[there], came_from[there] = cost, here
                    heappush(queue, (cost + graph.least_cost(there, last), -cost, there))
    return []
