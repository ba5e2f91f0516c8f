"""A verdict on a finished table: at any number of looks, or by the classical tests at one."""
