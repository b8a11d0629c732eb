"""The shops that an administrator has listed, and how a request reaches one."""
