"""Running the tests on Windows CPython under Wine. `make test-windows` starts here.

`machine` sets up Wine, Python and the wheels, and `builds` compiles the programs for it.
"""
