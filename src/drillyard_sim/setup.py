from setuptools import find_packages, setup

setup(
    name="drillyard_sim",
    version="0.2.0",
    packages=find_packages(exclude=["test"]),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/drillyard_sim"]),
        ("share/drillyard_sim", ["package.xml"]),
    ],
    extras_require={"test": ["pytest"]},
    entry_points={
        "console_scripts": [
            "simulator = drillyard_sim.main:simulator",
        ]
    },
)
