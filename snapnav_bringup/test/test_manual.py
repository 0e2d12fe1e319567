"""The manual names what the code has, and its links lead somewhere."""

import re
from pathlib import Path

import pytest
import typer.main
import yaml

from snapnav_bringup.cli import app
from snapnav_bringup.ros.sandbox import Sandbox
from snapnav_bringup.ros.stack import make_stack
from snapnav_common.command import Cause
from snapnav_planner.ros.node import PlannerNode

ROOT = Path(__file__).parents[2]
PAGES = {page: page.read_text("utf-8") for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))}
EVERY_NODES = re.compile(r"parameter|_state|transition|type_description|_action/|rosout|clock|bond|client")


@pytest.fixture(scope="module")
def names():
    """Every topic and service of the three nodes, relative to their namespace."""
    with Sandbox(spinning=False) as sandbox:
        nodes = [*make_stack(**sandbox.options()), PlannerNode(**sandbox.options())]
        sandbox.add(*nodes)
        assert all(node.start() for node in nodes)
        topics = {one.topic_name for node in nodes for one in (*node.publishers, *node.subscriptions)}
        services = {node.resolve_service_name(one.srv_name) for node in nodes for one in node.services}
        return {
            name.removeprefix(f"{sandbox.namespace}/") for name in topics | services if not EVERY_NODES.search(name)
        }


def test_every_topic_and_service_is_in_the_manual_and_the_table_has_no_other(names):
    text = "".join(PAGES[ROOT / f"docs/{name}.md"] for name in ("interfaces", "planner", "robots"))
    optional = {"speed_limit", "collision_monitor_state"}  # with nav2_msgs
    assert {name for name in names if f"`{name}`" not in text} == set()
    table = PAGES[ROOT / "docs/interfaces.md"].partition("## Topics and services")[2].partition("\n## ")[0]
    listed = {
        name for cell in re.findall(r"^\| (`.*?) \|", table, re.MULTILINE) for name in re.findall("`(.*?)`", cell)
    }
    assert listed - names - optional == {"scan"}  # in place of depth


def test_rviz_shows_topics_that_exist(names):
    view = yaml.safe_load((ROOT / "snapnav_bringup/config/snapnav.rviz").read_text())["Visualization Manager"]
    topics = {part["Topic"]["Value"] for part in view["Displays"] + view["Tools"] if "Topic" in part}
    assert {"commander/debug_image", "controller/markers"} <= topics <= names


def test_every_ending_is_explained():
    assert [cause for cause in Cause if f"`{cause.name}`" not in PAGES[ROOT / "docs/interfaces.md"]] == []


def commands(group, prefix=""):
    for name, command in group.commands.items():
        yield from commands(command, f"{name} ") if hasattr(command, "commands") else [(prefix + name, command)]


def test_every_command_is_listed_and_the_manual_gives_none_an_option_that_it_lacks():
    for name, command in commands(typer.main.get_command(app)):
        assert re.search(f"`{name}[ `]", PAGES[ROOT / "docs/commands.md"]), name
        options = {"--help", "--ros-args", *(word for one in command.params for word in one.opts + one.secondary_opts)}
        for page, text in PAGES.items():
            for words in re.findall(f"(?:snapnav |\\./run |`){name} ([^`\n#]*)", text):
                assert set(re.findall(r"--[\w-]+", words.partition("--ros-args")[0])) <= options, (page.name, name)


def test_every_link_leads_to_a_file_and_a_heading():
    for page, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / file).resolve() if file else page
            assert target.exists(), (page.name, file)
            headings = re.findall("^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)
            assert anchor in ("", *(re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings)), (
                page.name,
                anchor,
            )
