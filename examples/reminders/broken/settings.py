from configparser import ConfigParser

file = ConfigParser()
file.read("setting.ini")


def longest_text():
    return file.getint("limits", "longest_text", fallback=500)
