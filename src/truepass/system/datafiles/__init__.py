"""Reading the YAML, JSON and JSON Lines that people write: specs, suites, rubrics, labels and front matter.

| Module | Job |
|---|---|
| `yamlparser` | `read_tree` parses YAML. It is slow to import, so nothing here loads it before it is needed |
| `tree` | The nodes that it gives, each with its line. Specs read these directly |
| `cuts` | Unquoted values that YAML ends at a ` #` which was meant as text |
| `values` | `read_data` gives a file of any of the three formats as dicts, lists and scalars |
| `located` | Strings that know their line, which `data_in` gives when lint asks for them |
| `fields` | `DataFields` reads one map of such values, however its keys are spelt |
"""

from truepass.system.datafiles.fields import DataFields, as_list, as_stripped_text, as_text, as_truth, key_name, keyed
from truepass.system.datafiles.located import line_of, on_line_of
from truepass.system.datafiles.values import ENDINGS, LARGEST, data_in, read_data, yaml_values

__all__ = [
    "ENDINGS",
    "LARGEST",
    "DataFields",
    "as_list",
    "as_stripped_text",
    "as_text",
    "as_truth",
    "data_in",
    "key_name",
    "keyed",
    "line_of",
    "on_line_of",
    "read_data",
    "yaml_values",
]
