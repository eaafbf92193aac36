"""Canvas sizes, and how a photo is fitted to one."""
