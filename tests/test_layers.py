"""`lint-imports` keeps the layers apart. This keeps the files within one from depending on each other in a circle."""

import grimp
import networkx as nx


def test_no_file_imports_itself_by_way_of_others():
    imports = grimp.build_graph("pxl", cache_dir=None)
    graph = nx.DiGraph(
        (one, other) for one in imports.modules for other in imports.find_modules_directly_imported_by(one)
    )
    assert len(graph) > 100
    assert [sorted(circle) for circle in nx.strongly_connected_components(graph) if len(circle) > 1] == []
