"""A lookup table as one Java class that imports nothing.

Users' column names reach the source only as ASCII letters and digits. An input or setting that is a
name is a `String`, which the arrays hold as its position among the names.
"""

import json
import re
import textwrap
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from playfit.errors import InputError

if TYPE_CHECKING:
    from playfit.aim.table import LookupTable

# Java's keywords, and the classes that the source uses.
_RESERVED = """
    abstract assert boolean break byte case catch char class const continue default do double else
    enum extends false final finally float for goto if implements import instanceof int interface
    long native new null package private protected public record return short static strictfp super
    switch synchronized this throw throws transient true try var void volatile while yield
    Double Math String
"""

_METHOD = """\
  /** {remark} */
  public static double get{name}({parameters}) {{
    return interpolate(VALUES[{number}], {arguments});
  }}
"""

_METHOD_FOR_NAMES = """\
  /** That of the nearest row. Where the rows around differ, shouldFire is false. */
  public static String get{name}({parameters}) {{
    return new String[] {{{names}}}
        [(int) Math.round(interpolate(VALUES[{number}], {arguments}))];
  }}
"""

_CLASS = """\
{package}/**
 * A table of shots, written by playfit. It draws straight lines between rows, and outside the table
 * it gives the values at the nearest edge.
 */
public final class {name} {{
{methods}
  /** True only inside the table, and only where all the rows around say to fire. */
  public static boolean shouldFire({parameters}) {{
    return isInside({arguments}) && interpolate(HOLD, {arguments}) == 0;
  }}

  private static final double[][] AXES = {{
{axes}
  }};

  // The last input changes fastest.
  private static final double[][] VALUES = {{
{values}
  }};

  private static final double[] HOLD =
{hold};

  private {name}() {{}}

  // An unknown name is outside the table.
  private static double position(String name, String... names) {{
    for (int i = 0; i < names.length; i++) {{
      if (names[i].equalsIgnoreCase(name)) {{
        return i;
      }}
    }}
    return -1;
  }}

  private static boolean isInside(double... inputs) {{
    for (int i = 0; i < inputs.length; i++) {{
      double[] axis = AXES[i];
      if (!(axis[0] <= inputs[i] && inputs[i] <= axis[axis.length - 1])) {{
        return false;
      }}
    }}
    return true;
  }}

  private static double interpolate(double[] values, double... inputs) {{
    return blend(values, inputs, 0, 0);
  }}

  // Interpolates along one input, between values that are interpolated along the later ones.
  private static double blend(double[] values, double[] inputs, int input, int row) {{
    if (input == inputs.length) {{
      return values[row];
    }}
    double[] axis = AXES[input];
    if (axis.length == 1) {{
      return blend(values, inputs, input + 1, row);
    }}
    int below = 0;
    while (below < axis.length - 2 && axis[below + 1] <= inputs[input]) {{
      below++;
    }}
    double share = (inputs[input] - axis[below]) / (axis[below + 1] - axis[below]);
    share = Math.max(0, Math.min(1, share));
    double low = blend(values, inputs, input + 1, row * axis.length + below);
    double high = blend(values, inputs, input + 1, row * axis.length + below + 1);
    return (1 - share) * low + share * high;
  }}

  // The numbers are text because Java refuses a class with more than about 8,000 in its arrays.
  private static double[] numbers(String... lines) {{
    String[] words = String.join(" ", lines).split(" ");
    double[] parsed = new double[words.length];
    for (int i = 0; i < words.length; i++) {{
      parsed[i] = Double.parseDouble(words[i]);
    }}
    return parsed;
  }}
}}
"""


def java_class(table: "LookupTable", full_name: str) -> str:
    """The source of a class such as `ShotTable` or, with its package, `frc.robot.ShotTable`."""
    parts = full_name.split(".")
    are_words = all(re.fullmatch(r"[A-Za-z]\w*", part, re.ASCII) for part in parts)
    if not are_words or set(parts) & set(_RESERVED.split()):
        raise InputError(
            f"{full_name!r:.60} cannot name a Java class. Use letters and digits, as in ShotTable."
        )
    parameters = []
    arguments = []
    axes = []
    for name, axis in zip(_identifiers(table.axes, "Input"), table.axes.values(), strict=True):
        variable = name[0].lower() + name[1:]
        is_names = axis.dtype.kind == "U"
        parameters.append(f"{'String' if is_names else 'double'} {variable}")
        arguments.append(f"position({variable}, {_strings(axis)})" if is_names else variable)
        axes.append(_array(variable, np.arange(len(axis)) if is_names else axis))
    signature = {"parameters": ", ".join(parameters), "arguments": ", ".join(arguments)}

    columns = dict(table.settings)
    remarks = {name: f"Within {error:g} of the model." for name, error in table.errors.items()}
    if table.chance is not None:
        columns["make_probability"] = table.chance
        remarks["make_probability"] = "The chance that a shot with these settings goes in, 0 to 1."
    methods: list[str] = []
    values = []
    for name, (header, column) in zip(
        _identifiers(columns, "Setting"), columns.items(), strict=True
    ):
        fields = {"name": name, "number": len(methods), **signature}
        if header in remarks:
            methods.append(_METHOD.format(remark=remarks[header], **fields))
            values.append(_array(name, column))
        else:
            names, positions = np.unique(column, return_inverse=True)
            methods.append(_METHOD_FOR_NAMES.format(names=_strings(names), **fields))
            values.append(_array(name, positions))
    *package, name = parts
    return _CLASS.format(
        package=f"package {'.'.join(package)};\n\n" if package else "",
        name=name,
        methods="\n".join(methods),
        axes=",\n".join(axes),
        values=",\n".join(values),
        hold=_array("1 holds fire", 1 - table.fire),
        **signature,
    )


def _array(remark: str, values: NDArray[Any]) -> str:
    words = [repr(value).removesuffix(".0") for value in values.ravel().tolist()]
    lines = textwrap.wrap(" ".join(words), 88, break_on_hyphens=False)
    quoted = ",\n".join(f'        "{line}"' for line in lines)
    return f"    numbers( // {remark}\n{quoted})"


def _strings(names: NDArray[Any]) -> str:
    """String literals. JSON's escapes are all Java's too."""
    return json.dumps(names.tolist())[1:-1]


def _identifiers(names: Iterable[str], kind: str) -> list[str]:
    """`Angle du volet (deg)` as `AngleDuVoletDeg`, and so on, all different."""
    found: list[str] = []
    for name in names:
        letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        words = re.findall(r"[A-Za-z0-9]+", letters[:60])
        identifier = "".join(word[0].upper() + word[1:] for word in words)
        if not identifier[:1].isalpha() or identifier.lower() in _RESERVED.split():
            identifier = kind + identifier
        while identifier in found:
            identifier += str(len(found) + 1)
        found.append(identifier)
    return found
