"""`install()` puts this folder on sys.path, for the processes that a program spawns."""
