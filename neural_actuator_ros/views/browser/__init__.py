"""The browser view: a page on this computer that shows an arm, and works it."""
