"""A package, since another folder has a commands_test.py too."""
