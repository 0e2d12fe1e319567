import numpy as np
import pytest
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from snapnav_common.command import Command
from snapnav_common.errors import SnapNavError
from snapnav_sim.demonstration import steer
from snapnav_sim.environment import SnapNavVectorEnv
from snapnav_sim.progress import Progress
from snapnav_sim.suites import paper


def walk(course):
    """The oracle's command and the reward at each point of the path."""
    progress = Progress(1)
    progress.start(0, course, course.path[0])
    for point in course.path[: round(course.length / 0.05) + 1]:
        progress.update(np.array([[*point, 0.0]]))
        yield progress.along[0], progress.commands()[0], progress.rewards(np.array([False]))[0]


@pytest.mark.parametrize("seed", range(5))
def test_the_oracle_speaks_from_one_and_a_half_to_half_a_metre_before_each_corner(seed):
    course = paper(seed).course
    for along, command, _ in walk(course):
        due = [corner.command for corner in course.corners if 0.49 < corner.along - along < 1.51]
        assert command == (Command.STOP if along > course.length - 0.11 else due[0] if due else Command.FORWARD)


def test_the_reward_is_the_distance_made_good_and_one_at_the_goal():
    rewards = [reward for _, _, reward in walk(paper(0).course)]
    assert rewards[1:-3] == pytest.approx([0.05] * (len(rewards) - 4))
    assert rewards[-1] == 1


def test_observations_fit_their_space_and_a_seed_repeats():
    env = SnapNavVectorEnv(3, colour=True)
    first, _ = env.reset(seed=1)
    assert env.observation_space.contains(first)
    assert env.observation_space.contains(env.step(env.action_space.sample())[0])
    assert np.array_equal(env.reset(seed=1)[0]["colour"], first["colour"])
    with pytest.raises(SnapNavError, match="from 0 to 2"):
        env.step(np.array([0, 1, -1]))


def test_a_crash_costs_one_and_the_next_step_starts_a_new_episode():
    env = SnapNavVectorEnv(1)
    env.reset(seed=0)
    terminated = [False]
    while not terminated[0]:
        _, reward, terminated, _, info = env.step(np.array([0]))
    assert (reward[0], info["contact"][0], info["success"][0]) == (-1, True, False)
    _, reward, terminated, _, _ = env.step(np.array([0]))
    assert (reward[0], terminated[0], env.progress.along[0]) == (0, False, 0)


def test_the_papers_three_actions_can_drive_every_route():
    env = RecordEpisodeStatistics(SnapNavVectorEnv(16, ("paper", "varied")))
    env.reset(seed=0)
    successes = []
    for _ in range(600):
        bearings = env.unwrapped.progress.bearings(env.unwrapped.simulator.poses)
        _, _, terminated, truncated, info = env.step(np.select((bearings > 0.1, bearings < -0.1), (1, 2), 0))
        successes += info["success"][terminated | truncated].tolist()
    assert len(successes) > 16
    assert all(successes)
    assert min(env.return_queue) > 5


def test_a_margin_ends_an_episode_before_the_robot_touches():
    env = SnapNavVectorEnv(1, margin=0.1)
    env.reset(seed=0)
    while not (step := env.step(np.array([1])))[2][0]:
        pass
    assert (step[1][0], step[4]["contact"][0], env.simulator.contact[0]) == (-1, True, False)


def test_a_robot_that_must_stop_only_arrives_by_standing_at_the_goal():
    env = SnapNavVectorEnv(actions=None, must_stop=True, repeats=2)
    env.reset(seed=0)
    scenario, worlds = env.scenarios[0], []
    _, reward, terminated, *_ = env.step(np.zeros((1, 2)))
    assert (reward[0], terminated[0]) == (-1, False)
    for _ in range(2):
        while env.progress.commands()[0] != Command.STOP:
            assert not env.step(np.array([steer(env.progress.bearings(env.simulator.poses)[0], 0.3)]))[2][0]
        _, reward, terminated, _, info = env.step(np.zeros((1, 2)))
        assert (reward[0], terminated[0], info["success"][0]) == (1, True, True)
        env.step(np.zeros((1, 2)))
        worlds.append(env.scenarios[0] is scenario)
    assert worlds == [True, False]


def test_people_also_stand_in_a_world_with_no_corner():
    env = SnapNavVectorEnv(num_envs=8, suites=("hallway",), randomise=True)
    assert env.reset(seed=0)[0] in env.observation_space
