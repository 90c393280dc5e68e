"""Raw options -> typed values. Each option is declared once, and says what it holds.

The Python signature and docstring, the shell's flags, a job's keys and the app's controls all
follow from the declarations. Nothing below the public functions sees a raw option.
"""
