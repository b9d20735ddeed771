"""What pyproject.toml cannot say: the cffi extension, and where the vectors go."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["itbref*"]), "itbref.vectors", "itbref.vectors.upstream"],
    package_dir={"itbref.vectors": "vectors"},
    package_data={"": ["py.typed", "*.json"]},
    cffi_modules=["backends/build_extension.py:builder"],
    options={"bdist_wheel": {"py_limited_api": "cp311"}, "build_ext": {"force": "1"}},
)
