// Reads DOT on standard input, lays it out with Graphviz, and writes the format that its one argument names.
// The other programs run it as a process that they can kill.

#include <graphviz/cgraph.h>
#include <graphviz/gvc.h>

#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv)
{
    if (argc != 2) {
        std::fputs("usage: tracemend-layout FORMAT < graph.dot\n", stderr);
        return 2;
    }
    GVC_t* context = gvContext();
    Agraph_t* graph = agread(stdin, nullptr);
    const bool done = graph && gvLayout(context, graph, "dot") == 0 && gvRender(context, graph, argv[1], stdout) == 0;
    // Nothing is freed: the process ends here, and Graphviz's own clean-up is slow on a large graph.
    std::_Exit(done && std::fflush(stdout) == 0 ? 0 : 1);
}
