"""The one error that is the user's to mend."""


class UserError(Exception):
    """A wrong call or an unreadable source. Shown as one line, with exit status 2."""
