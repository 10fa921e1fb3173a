"""The subcommands of `wenda`. Each module has `add_arguments(parser)` and `run(arguments)`."""
