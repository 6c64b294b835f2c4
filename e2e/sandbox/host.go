package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// systemPath has the directories of iptables and ip, which a user's PATH may lack.
const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// A host is the hub or a node. Its boot script is the first process of a PID namespace, so when that is killed the
// kernel ends the host's other processes, and its mounts and network devices go with them.
type host struct {
	dir string
}

func (s *Sandbox) hub() host { return host{dir: s.path("hub")} }

// boot runs the host's boot script and returns when that has set up mounts and network.
func (h host) boot(binDir string) error {
	logFile, err := os.Create(filepath.Join(h.dir, "boot.log"))
	if err != nil {
		return fmt.Errorf("creating the boot log: %w", err)
	}
	defer func() { _ = logFile.Close() }()

	cmd := exec.Command("/bin/sh", filepath.Join(h.dir, "boot.sh"))
	cmd.Dir = h.dir
	cmd.Env = []string{"PATH=" + binDir + ":" + systemPath}
	cmd.Stderr = logFile
	cmd.SysProcAttr = newNamespaces()
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return fmt.Errorf("booting %s: %w", h.dir, err)
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("creating namespaces, which needs CAP_SYS_ADMIN: %w", err)
	}
	defer func() { go func() { _ = cmd.Wait() }() }()

	pid := cmd.Process.Pid
	if err := writeFile(filepath.Join(h.dir, "pid"), fmt.Appendf(nil, "%d %s", pid, startTime(pid))); err != nil {
		_ = cmd.Process.Kill()
		return err
	}
	if said, _ := io.ReadAll(stdout); !strings.HasSuffix(string(said), "booted\n") {
		complaint, _ := os.ReadFile(logFile.Name())
		return fmt.Errorf("booting %s: %s", h.dir, complaint)
	}
	return nil
}

// halt kills the host's processes and waits until they are gone.
func (h host) halt(ctx context.Context) error {
	return poll(ctx, time.Minute, "the processes of "+h.dir+" to end", func(context.Context) error {
		pid := h.pid()
		if pid == 0 {
			return nil
		}
		process, err := os.FindProcess(pid)
		if err != nil {
			return err
		}
		defer func() { _ = process.Release() }()
		if err := process.Signal(syscall.SIGKILL); err != nil {
			return err
		}
		return fmt.Errorf("process %d is still there", pid)
	})
}

func (h host) running() bool { return h.pid() != 0 }

// pid returns the host's first process, or 0 if it has ended. The start time tells it from a later one with its ID.
func (h host) pid() int {
	record, _ := os.ReadFile(filepath.Join(h.dir, "pid"))
	id, started, _ := strings.Cut(string(record), " ")
	pid, err := strconv.Atoi(id)
	if err != nil || started == "" || started != startTime(pid) {
		return 0
	}
	return pid
}

// proc returns the path of an entry under /proc for the host's first process.
func (h host) proc(entry string) string { return fmt.Sprintf("/proc/%d/%s", h.pid(), entry) }

// command returns a command that runs on the host's network.
func (h host) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "nsenter", append([]string{"--net=" + h.proc("ns/net"), program}, args...)...)
	cmd.Env = []string{"PATH=" + systemPath}
	return cmd
}

// startTime returns when a process started, in clock ticks since boot, or "" if it has ended.
func startTime(pid int) string {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The fields after the command's name begin with the third in proc_pid_stat(5).
	const first = 3
	const state, started = 3 - first, 22 - first
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= started || fields[state] == "Z" {
		return ""
	}
	return fields[started]
}
