#include "core/present/LayoutProcess.h"

#include "core/base/Types.h"

#include <csignal>
#include <cstdlib>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

extern char** environ; // NOLINT(readability-redundant-declaration): not every unistd.h declares it

namespace tracemend {
namespace {

/// A process with one socket as its standard input and output. Unlike a pipe, a socket can be written to after
/// the process has died without a signal for this one.
class Child {
public:
    Child(const Path& program, const std::string& argument)
    {
        int ends[2] = {-1, -1};
        if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
            throw Failure("cannot start Graphviz: " + systemMessage(errno));
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
        std::string name = program.string();
        std::string first = argument;
        char* const arguments[] = {name.data(), first.data(), nullptr};
        const int error = posix_spawn(&m_pid, name.c_str(), &actions, nullptr, arguments, environ);
        posix_spawn_file_actions_destroy(&actions);
        ::close(ends[1]);
        m_socket = ends[0];
        if (error != 0) {
            ::close(m_socket);
            throw Failure("cannot start Graphviz: " + systemMessage(error));
        }
    }
    ~Child()
    {
        ::close(m_socket);
        if (m_pid > 0) {
            ::kill(m_pid, SIGKILL);
            succeeded();
        }
    }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    int socket() const { return m_socket; }

    bool succeeded()
    {
        int status = 0;
        while (::waitpid(m_pid, &status, 0) < 0 && errno == EINTR) {
        }
        m_pid = -1;
        return WIFEXITED(status) && WEXITSTATUS(status) == 0;
    }

private:
    pid_t m_pid = -1;
    int m_socket = -1;
};

} // namespace

std::optional<Path> findLayoutHelper()
{
    if (const char* chosen = std::getenv("TRACEMEND_LAYOUT_HELPER"))
        return chosen;
    std::error_code error;
    const Path folder = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
    for (const Path& candidate : {folder / "tracemend-layout", folder / TRACEMEND_HELPER_DIR / "tracemend-layout"}) {
        if (std::filesystem::exists(candidate, error))
            return candidate;
    }
    return std::nullopt;
}

std::string runLayout(const std::string& dot, const std::string& format, std::chrono::milliseconds limit,
                      const Progress& progress)
{
    const std::optional<Path> helper = findLayoutHelper();
    if (!helper)
        throw Failure("this needs Graphviz, and Tracemend was built without it; write a .dot file and run dot on that");
    Child child(*helper, format);
    const auto deadline = std::chrono::steady_clock::now() + limit;
    std::string_view input = dot;
    std::string output;
    for (;;) {
        progress.check();
        if (std::chrono::steady_clock::now() > deadline)
            throw Failure("Graphviz took too long");
        pollfd watched{child.socket(), static_cast<short>(input.empty() ? POLLIN : POLLIN | POLLOUT), 0};
        if (::poll(&watched, 1, 20) <= 0)
            continue;
        if ((watched.revents & POLLOUT) != 0) {
            const ssize_t sent = ::send(child.socket(), input.data(), input.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
            input.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(sent, 0)));
            if (input.empty())
                ::shutdown(child.socket(), SHUT_WR);
        }
        char buffer[16384];
        const ssize_t got = ::recv(child.socket(), buffer, sizeof buffer, MSG_DONTWAIT);
        if (got > 0)
            output.append(buffer, static_cast<std::size_t>(got));
        else if (got == 0 || (errno != EAGAIN && errno != EINTR))
            break;
    }
    if (!child.succeeded())
        throw Failure("Graphviz stopped before it was done");
    return output;
}

} // namespace tracemend
