from pathlib import Path

from setuptools import find_packages, setup

NAME = "snapnav_bringup"
SHARED = sorted([*Path("launch").glob("*.launch.py"), *Path("config").rglob("*.*")])

setup(
    name=NAME,
    version="0.1.0",
    description="SnapNav's launch files, parameters, client, benchmark and command line",
    maintainer="Snapnav maintainers",
    maintainer_email="maintainers@users.noreply.snapnav.example",
    license="Apache-2.0",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed", "report/page.html"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *((f"share/{NAME}/{path.parent}", [str(path)]) for path in SHARED),
    ],
    extras_require={"test": ["pytest"]},
    entry_points={
        "console_scripts": [
            "snapnav = snapnav_bringup.cli:main",
            "stack = snapnav_bringup.ros.stack:main",
            "kobuki_hazards = snapnav_bringup.ros.hazard_adapters:kobuki",
            "create3_hazards = snapnav_bringup.ros.hazard_adapters:create3",
            "gz_hazards = snapnav_bringup.ros.hazard_adapters:gz",
            "classic_hazards = snapnav_bringup.ros.hazard_adapters:classic",
        ],
    },
)
