from setuptools import find_packages, setup

NAME = "snapnav_planner"

setup(
    name=NAME,
    version="0.1.0",
    description="SnapNav's planner: drives to a position through a grid that it sees on the way",
    maintainer="Snapnav maintainers",
    maintainer_email="maintainers@users.noreply.snapnav.example",
    license="Apache-2.0",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed", "models/*.onnx"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    extras_require={"test": ["pytest"]},
    entry_points={"console_scripts": ["planner = snapnav_planner.ros.node:main"]},
)
