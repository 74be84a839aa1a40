//! Random traces, as a series of phases in which all ranks take part, so that none deadlocks.
//!
//! They hold no poll and no wildcard, whose times depend on the order of simultaneous events.

use super::Dice;

/// The actions of each rank.
struct Script(Vec<Vec<String>>);

impl Script {
    fn add(&mut self, rank: usize, action: String) {
        self.0[rank].push(action);
    }

    fn for_all(&mut self, mut action: impl FnMut(usize) -> String) {
        (0..self.0.len()).for_each(|rank| self.add(rank, action(rank)));
    }
}

/// From one byte to past the last threshold of the model.
fn size(dice: &mut Dice) -> u64 {
    dice.magnitude(0.0, 5.7) as u64
}

fn words(numbers: impl IntoIterator<Item = u64>) -> String {
    numbers.into_iter().map(|number| number.to_string()).collect::<Vec<_>>().join(" ")
}

fn local_work(dice: &mut Dice, script: &mut Script) {
    script.for_all(|_| match dice.draw(0..4) {
        0 => format!("sleep {}", dice.magnitude(-6.0, -3.0)),
        _ => format!("compute {}", dice.magnitude(3.0, 6.5)),
    });
}

fn exchange(dice: &mut Dice, script: &mut Script) {
    let ranks = script.0.len();
    script.for_all(|rank| format!("isend {} 9 0", (rank + 1) % ranks));
    script.for_all(|rank| format!("irecv {} 9 0", (rank + ranks - 1) % ranks));
    for _ in 0..dice.draw(1..4 * ranks) {
        let ((from, to, tag), size) = (dice.draw((0..ranks, 0..ranks, 0..3)), size(dice));
        script.add(from, format!("isend {to} {tag} {size}"));
        script.add(to, format!("irecv {from} {tag} {size}"));
    }
    if dice.pick(&[true, false]) {
        local_work(dice, script);
    }
    script.for_all(|_| "waitall".into());
}

fn blocking_messages(dice: &mut Dice, script: &mut Script) {
    let ranks = script.0.len();
    for _ in 0..ranks {
        let ((from, distance), size) = (dice.draw((0..ranks, 1..ranks)), size(dice));
        let to = (from + distance) % ranks;
        script.add(from, format!("send {to} 0 {size}"));
        script.add(to, format!("recv {from} 0 {size}"));
    }
}

fn shift(dice: &mut Dice, script: &mut Script) {
    let ranks = script.0.len();
    let (distance, size) = (dice.draw(1..ranks), size(dice));
    script.for_all(|rank| {
        let (to, from) = ((rank + distance) % ranks, (rank + ranks - distance) % ranks);
        format!("sendRecv {size} {to} {size} {from} 6 6")
    });
}

fn uniform_collective(dice: &mut Dice, script: &mut Script) {
    let (root, size, flops) = (dice.draw(0..script.0.len()), size(dice), dice.pick(&[0, 50_000]));
    let choices = [
        "barrier".into(),
        format!("bcast {size} {root} 6"),
        format!("reduce {size} {flops} {root} 1"),
        format!("allreduce {size} {flops} 1"),
        format!("scan {size} {flops} 1"),
        format!("gather {size} {size} {root} 6 6"),
        format!("scatter {size} {size} {root} 6 6"),
        format!("allgather {size} {size} 6 6"),
        format!("alltoall {size} {size} 6 6"),
    ];
    let chosen = dice.draw(0..choices.len());
    script.for_all(|_| choices[chosen].clone());
}

fn uneven_all_to_all(dice: &mut Dice, script: &mut Script) {
    let ranks = script.0.len();
    let sizes: Vec<_> = (0..ranks * ranks).map(|_| size(dice)).collect();
    let counts = |blocks: Vec<u64>| format!("{} {}", blocks.iter().sum::<u64>(), words(blocks));
    script.for_all(|rank| {
        let sent = counts(sizes[rank * ranks..][..ranks].to_vec());
        let received = counts(sizes[rank..].iter().copied().step_by(ranks).collect());
        format!("alltoallv {sent} {received} 6 6")
    });
}

/// One merged file of actions.
pub fn draw(dice: &mut Dice, ranks: usize) -> String {
    let phases: [fn(&mut Dice, &mut Script); 8] = [
        local_work,
        exchange,
        exchange,
        blocking_messages,
        shift,
        uniform_collective,
        uniform_collective,
        uneven_all_to_all,
    ];
    let mut script = Script(vec![vec!["init".into()]; ranks]);
    for _ in 0..dice.draw(3..9) {
        dice.pick(&phases)(dice, &mut script);
    }
    script.for_all(|_| "finalize".into());
    let lines = |(rank, actions): (usize, Vec<String>)| {
        actions.into_iter().map(move |action| format!("{rank} {action}\n"))
    };
    script.0.into_iter().enumerate().flat_map(lines).collect()
}
