from setuptools import find_packages, setup

setup(
    name="drillyard_dmp",
    version="0.2.0",
    packages=find_packages(exclude=["test"]),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/drillyard_dmp"]),
        ("share/drillyard_dmp", ["package.xml"]),
    ],
    extras_require={"test": ["pytest"]},
    entry_points={
        "console_scripts": [
            "dmp_server = drillyard_dmp.main:dmp_server",
            "dmp_example = drillyard_dmp.main:dmp_example",
        ]
    },
)
