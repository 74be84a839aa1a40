//! A real Slurm of one node, on loopback, with its configuration, keys and sockets in a folder.

use std::ffi::OsStr;
use std::fs;
use std::net::{TcpListener, ToSocketAddrs};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use super::wait_until;
use crate::support::{Finished, Scratch};

pub const MAX_ARRAY_SIZE: usize = 4;

/// A cluster's ports are free from when it picks them until its daemons listen, so another that
/// started meanwhile could pick the same.
static STARTING: Mutex<()> = Mutex::new(());

pub struct Cluster {
    folder: Scratch,
    daemons: Vec<Child>,
}

impl Cluster {
    pub fn start() -> Self {
        let _alone = STARTING.lock().unwrap_or_else(PoisonError::into_inner);
        let mut cluster = Self { folder: Scratch::new(), daemons: Vec::new() };
        cluster.folder.write("slurm.conf", cluster.configuration());
        let at = |name| cluster.folder.path(name).display().to_string();
        let key = format!("--keyfile={}", at("munge.key"));
        Finished::of(Command::new("/usr/sbin/mungekey").arg(key)).success();
        let munge = ["socket", "key-file", "pid-file", "seed-file"]
            .into_iter()
            .zip(["munge.socket", "munge.key", "munge.pid", "munge.seed"])
            .map(|(option, name)| format!("--{option}={}", at(name)));
        // Without `--force`, munged wants its socket's folder open to every user.
        let munge: Vec<_> = munge.chain(["--foreground".into(), "--force".into()]).collect();
        cluster.start_daemon("munged", munge);
        wait_until("munged listens", || cluster.folder.path("munge.socket").exists());
        cluster.start_daemon("slurmctld", ["-D"]);
        cluster.start_daemon("slurmd", ["-D", "-N", "node"]);
        wait_until("the node is idle", || cluster.ask("sinfo", "-h -o%T").trim() == "idle");
        cluster
    }

    /// Points a command at this cluster, and at no other.
    pub fn adopt<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("SLURM_CONF", self.folder.path("slurm.conf"))
    }

    pub fn ask(&self, tool: &str, arguments: &str) -> String {
        self.run(tool, arguments).stdout
    }

    /// Repeats a command until Slurm accepts it.
    #[track_caller]
    pub fn insist(&self, tool: &str, arguments: &str) {
        let what = format!("`{tool} {arguments}` succeeds");
        wait_until(&what, || self.run(tool, arguments).status == Some(0));
    }

    fn run(&self, tool: &str, arguments: &str) -> Finished {
        Finished::of(self.adopt(&mut self.folder.command(tool)).args(arguments.split(' ')))
    }

    fn start_daemon(&mut self, name: &str, arguments: impl IntoIterator<Item: AsRef<OsStr>>) {
        let log = fs::File::create(self.folder.path(&format!("{name}.log"))).unwrap();
        let mut daemon = self.folder.command(format!("/usr/sbin/{name}"));
        self.adopt(&mut daemon).args(arguments).stdout(Stdio::null()).stderr(log);
        self.daemons.push(daemon.spawn().unwrap_or_else(|error| panic!("{name}: {error}")));
    }

    fn configuration(&self) -> String {
        let word = |tool, flag| Finished::of(Command::new(tool).arg(flag)).stdout.trim().to_owned();
        let (host, user) = (word("hostname", "-s"), word("id", "-un"));
        // Slurm binds to whatever this machine's name resolves to.
        let mut addresses = (word("uname", "-n"), 0).to_socket_addrs().unwrap();
        assert!(addresses.all(|address| address.ip().is_loopback()), "{host} is not on loopback");
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [controller, node] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let folder = self.folder.path("").display().to_string();
        format!(
            "ClusterName=test\nSlurmctldHost={host}\nSlurmctldPort={controller}\n\
             SlurmdPort={node}\nCommunicationParameters=NoCtldInAddrAny,NoInAddrAny\n\
             SlurmUser={user}\nSlurmdUser={user}\nAuthInfo=socket={folder}munge.socket\n\
             StateSaveLocation={folder}state\nSlurmdSpoolDir={folder}spool\n\
             SlurmctldPidFile={folder}slurmctld.pid\nSlurmdPidFile={folder}slurmd.pid\n\
             ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMpiDefault=none\n\
             MailProg=/bin/true\nSelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\n\
             SchedulerParameters=batch_sched_delay=0,sched_interval=1\nKillWait=1\n\
             SlurmdParameters=config_overrides\nMaxArraySize={MAX_ARRAY_SIZE}\n\
             NodeName=node NodeHostname={host} NodeAddr={host} CPUs=8\n\
             PartitionName=main Nodes=node Default=YES\n\
             PartitionName=closed Nodes=node State=DOWN\n"
        )
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.ask("scancel", "--name=mpirage");
            for name in ["munged.log", "slurmctld.log", "slurmd.log"] {
                eprintln!("{}", fs::read_to_string(self.folder.path(name)).unwrap_or_default());
            }
        }
        for daemon in self.daemons.iter_mut().rev() {
            let process = rustix::process::Pid::from_child(daemon);
            rustix::process::kill_process(process, rustix::process::Signal::TERM).ok();
            daemon.wait().ok();
        }
    }
}
