file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(tracemend_views STATIC ${sources})
set_target_properties(tracemend_views PROPERTIES AUTOMOC ON)
target_link_libraries(tracemend_views PUBLIC tracemend_core Qt6::Widgets PRIVATE Qt6::Svg)
target_compile_definitions(tracemend_views PUBLIC QT_NO_KEYWORDS)
compile_by_folder(tracemend_views)
target_precompile_headers(tracemend_views PRIVATE
    <filesystem> <set> <span> <thread> <QApplication> <QBoxLayout> <QComboBox> <QDialog> <QKeyEvent>
    <QLabel> <QMenu> <QPainter> <QPushButton> <QTreeView>)
