"""Tables from pandas, which the page does not have."""

import pandas as pd

import manymesh as mm


def test_a_data_frame_with_an_index_missing_values_and_a_total():
    frame = pd.DataFrame(
        {
            "id": ["a", "b"],
            "Easting": [385000.05, 385001.0],
            "Northing": pd.array([6671458, 6671459], "Int64"),
            "scale": pd.array([2, None], "Float64"),
            "color": pd.Categorical(["red", None]),
            "seen": pd.to_datetime(["2024-05-01", None]),
        }
    ).set_index("id")
    frame.loc["Total", ["Easting", "Northing"]] = frame[["Easting", "Northing"]].sum()
    table = mm.load_table(frame, up="z")
    assert table.fields["position"].tolist() == [[385000.05, 6671458, 0], [385001, 6671459, 0]]
    assert (table.fields["keys"], table.fields["scale"][:, 0].tolist()) == (["a", "b"], [2, 1])
    assert table.fields["color"].tolist() == [[1, 0, 0, 1], [1, 1, 1, 1]]
    assert table.row(0)["seen"].startswith("2024-05-01")
