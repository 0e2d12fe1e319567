from setuptools import find_packages, setup

NAME = "snapnav_sim"

setup(
    name=NAME,
    version="0.1.0",
    description="SnapNav's simulator: seeded worlds, routes and an RGB-D robot",
    maintainer="Snapnav maintainers",
    maintainer_email="maintainers@users.noreply.snapnav.example",
    license="Apache-2.0",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed", "gazebo/packages.txt"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    extras_require={"test": ["pytest"]},
    entry_points={"console_scripts": ["simulator = snapnav_sim.ros.node:main"]},
)
