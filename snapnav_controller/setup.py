from setuptools import find_packages, setup

NAME = "snapnav_controller"

setup(
    name=NAME,
    version="0.1.0",
    description="SnapNav's controller: turns a command and the depth image into a guarded velocity",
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
    entry_points={
        "console_scripts": [
            "controller = snapnav_controller.ros.node:main",
            "depth = snapnav_controller.ros.depth:main",
        ]
    },
)
