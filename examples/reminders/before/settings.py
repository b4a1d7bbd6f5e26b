def longest_text():
    return 500
