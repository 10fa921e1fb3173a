"""The one exception for a user's mistake, and the logger for everything worth reporting."""

import logging

log = logging.getLogger("wenda")


class InputError(ValueError):
    """Bad input. The message is one line that names the place, the cause and the remedy."""
