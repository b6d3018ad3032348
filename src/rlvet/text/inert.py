"""Keeps commands, paths and addresses out of the completions that rlvet builds from a dataset."""

import re

_ACTIVE = re.compile(
    r"""
    \w://|\bwww\.|\w@\w+\.\w|\b\d{1,3}(\.\d{1,3}){3}\b|\blocalhost\b  # Addresses.
    |\b[\w-]+\.(com|org|net|io|dev|edu|gov|internal|local)\b
    |(^|[\s"'=(:])(~|\.\.?)?/[A-Za-z_.*][\w.-]|(^|\s)~|\b[A-Za-z]:\\\w+\\  # Paths.
    |\b(rm|rmdir|mv|cp|dd|mkfs|shred|unlink|truncate|chmod|chown|ln|kill|pkill|killall|reboot
        |halt|shutdown|poweroff|sudo|su|ssh|scp|rsync|curl|wget|nc|ping|git|pip|apt|npm|docker
        |kubectl|systemctl|crontab|bash|sh|xargs|tee|eval|exec)(\s+[-\w./~*"'$]|\s*$)
    |\b(import|subprocess|shutil|socket)\s*[\w.]|\b(os|sys)\.\w|__\w+__|\b(open|eval|exec|system)\(
    |(?i:\b(drop|truncate|alter)\s+(table|database)|\bdelete\s+from|\binsert\s+into
        |\bupdate\s+\w+\s+set)\b
    """,
    re.VERBOSE | re.MULTILINE,
)


def is_inert(text: str) -> bool:
    return not _ACTIVE.search(text)
