"""How many pairs of skills that compete `skill conflicts` lists, on the model-labelled sets in `rivals/`."""

import csv
import json
import tempfile
from collections import Counter
from pathlib import Path

import truepass


def main():
    for path in sorted(Path(__file__).with_name("rivals").glob("*.tsv")):
        with path.open(encoding="utf-8") as file:
            rows = {row["name"]: row for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)}
        with tempfile.TemporaryDirectory() as folder:
            for name, row in rows.items():
                Path(folder, name).mkdir()
                text = f"---\nname: {name}\ndescription: {json.dumps(row['description'])}\n---\n"
                Path(folder, name, "SKILL.md").write_text(text, encoding="utf-8")
            pairs = truepass.find_conflicts([folder], top=1000).pairs
        hits = [rows[pair.first] for pair in pairs if rows[pair.first]["group"] == rows[pair.second]["group"] != ""]
        korean = sum(any("가" <= letter <= "힣" for letter in row["description"]) for row in hits)
        planted = len(Counter(row["group"] for row in rows.values() if row["group"]))
        print(f"{path.stem}: {len(hits)} of {planted} listed ({korean} in Korean), and {len(pairs) - len(hits)} others")


if __name__ == "__main__":
    main()
