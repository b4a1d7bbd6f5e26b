"""Do the checks cover the whole change? Breaks it in small ways, one at a time, and sees which breaks they notice."""
