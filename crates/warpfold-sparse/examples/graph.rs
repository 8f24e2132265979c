//! PageRank, breadth-first search and shortest paths on a graph file, each checked on the host.
//!
//! An entry is an edge from its row to its column, and its magnitude is the edge's length.
//!
//! ```sh
//! cargo run -p warpfold-sparse --example graph -- graph.mtx
//! ```

use std::error::Error;
use std::path::Path;

use warpfold::closures::{Items, Value};
use warpfold::{Buffer, Device, DeviceOptions, Result, Stream};
use warpfold_sparse::{Csr, Semiring};

const DAMPING: f64 = 0.85;
const TOLERANCE: f64 = 1e-6;

/// `at_start` for vertex 0, and `elsewhere` for the others.
fn from_start(stream: &Stream, len: usize, at_start: f64, elsewhere: f64) -> Result<Buffer<f64>> {
    Items::indices(len)
        .map(|vertex| -> Value<f64> { vertex.eq(0).select(at_start, elsewhere) })
        .collect(stream)
}

/// The share of its time that a random walk spends at each vertex.
fn page_rank(stream: &Stream, edges: &Csr<f64>) -> Result<Vec<f64>> {
    let (len, links) = (edges.rows(), edges.map(stream, |_, _, _| Value::new(1.0))?);
    let (mut degrees, mut next) = (stream.allocate(len)?, stream.allocate(len)?);
    links.row_sums(stream, &mut degrees)?;
    let mut steps = links.transpose(stream)?;
    steps
        .scale_columns(stream, &degrees.items().map(|degree| DAMPING / degree).collect(stream)?)?;
    let mut ranks = stream.filled(len, 1.0 / len as f64)?;
    loop {
        steps.spmv(stream, &ranks, &mut next)?;
        // A walk that takes no edge starts afresh anywhere.
        let afresh = (1.0 - next.items().sum(stream)?) / len as f64;
        let new = next.items().map(|rank| rank + afresh);
        let change = new.clone().zip(&ranks).map(|(new, old)| (new - old).abs()).sum(stream)?;
        new.write(stream, &mut ranks)?;
        if change < TOLERANCE {
            return stream.download(&ranks);
        }
    }
}

/// The fewest edges from vertex 0 to each vertex. Row `to` of `incoming` has the edges that end there.
fn search(stream: &Stream, incoming: &Csr<f64>) -> Result<Vec<f64>> {
    let (len, links) = (incoming.rows(), incoming.map(stream, |_, _, _| Value::new(1.0))?);
    let (mut depths, mut frontier) =
        (from_start(stream, len, 0.0, f64::INFINITY)?, from_start(stream, len, 1.0, 0.0)?);
    let mut depth = 0.0;
    while frontier.items().any(stream, |is_in| is_in.ne(0.0))? {
        let (unseen, mut next) = (
            depths.items().map(|depth| depth.eq(f64::INFINITY)).collect(stream)?,
            stream.zeroed(len)?,
        );
        links.spmv_masked(stream, &Semiring::or_and(), &frontier, &unseen, &mut next)?;
        (frontier, depth) = (next, depth + 1.0);
        let depths = depths.in_place();
        let deeper =
            |(is_new, old): (Value<f64>, _)| -> Value<f64> { is_new.ne(0.0).select(depth, old) };
        frontier.items().zip(depths).map(deeper).write(stream, depths)?;
    }
    stream.download(&depths)
}

/// The length of the shortest path from vertex 0 to each vertex, by Bellman and Ford's method.
fn shortest_paths(stream: &Stream, incoming: &Csr<f64>) -> Result<Vec<f64>> {
    let (mut best, mut step) = (
        from_start(stream, incoming.rows(), 0.0, f64::INFINITY)?,
        stream.allocate(incoming.rows())?,
    );
    loop {
        incoming.spmv_over(stream, &Semiring::min_plus(), &best, &mut step)?;
        if !step.items().zip(&best).any(stream, |(step, best)| step.lt(best))? {
            return stream.download(&best);
        }
        let best = best.in_place();
        step.items().zip(best).map(|(step, best)| step.min(best)).write(stream, best)?;
    }
}

/// An edge's start, end and length.
type Edge = (usize, usize, f64);

/// The distances from vertex 0, by plain loops.
fn distances(len: usize, edges: impl Iterator<Item = Edge> + Clone) -> Vec<f64> {
    let (mut best, mut has_changed) = (vec![f64::INFINITY; len], true);
    best[0] = 0.0;
    while std::mem::take(&mut has_changed) {
        for (from, to, length) in edges.clone() {
            has_changed |= best[from] + length < best[to];
            best[to] = best[to].min(best[from] + length);
        }
    }
    best
}

/// How much one more step of the walk would change the `ranks`.
fn change_in_a_step(ranks: &[f64], edges: &[Edge]) -> f64 {
    let (mut degrees, mut next) = (vec![0.0; ranks.len()], vec![0.0; ranks.len()]);
    edges.iter().for_each(|&(from, ..)| degrees[from] += 1.0);
    edges.iter().for_each(|&(from, to, _)| next[to] += DAMPING * ranks[from] / degrees[from]);
    let afresh = (1.0 - next.iter().sum::<f64>()) / ranks.len() as f64;
    next.iter().zip(ranks).map(|(next, rank)| (next + afresh - rank).abs()).sum()
}

fn explore(path: &Path) -> Result<String, Box<dyn Error>> {
    let stream = &Device::open(&DeviceOptions::from_env()?)?.stream()?;
    let graph = Csr::<f64>::read(stream, path)?.map(stream, |_, _, value| value.abs())?;
    let len = Some(graph.rows()).filter(|&len| len == graph.cols() && len > 0);
    let (len, incoming) =
        (len.ok_or("the matrix must be square, and not empty")?, graph.transpose(stream)?);
    let (ranks, depths, lengths) = (
        page_rank(stream, &graph)?,
        search(stream, &incoming)?,
        shortest_paths(stream, &incoming)?,
    );

    let (from, to, length) = graph.to_coo(stream)?.into_parts();
    let ends = stream.download(&from)?.into_iter().zip(stream.download(&to)?);
    let edges = ends
        .zip(stream.download(&length)?)
        .map(|((from, to), length)| (from as usize, to as usize, length));
    let edges = Vec::from_iter(edges);
    assert!(change_in_a_step(&ranks, &edges) < TOLERANCE, "the ranks have not settled");
    assert!(
        depths == distances(len, edges.iter().map(|&(from, to, _)| (from, to, 1.0))),
        "the depths are wrong"
    );
    assert!(lengths == distances(len, edges.iter().copied()), "the lengths are wrong");

    let first = (0..len).max_by(|&a, &b| ranks[a].total_cmp(&ranks[b])).unwrap_or(0);
    let reached = depths.iter().filter(|depth| depth.is_finite()).count();
    let [depth, length] = [depths, lengths]
        .map(|all| all.into_iter().filter(|it| it.is_finite()).fold(0.0, f64::max));
    Ok(format!(
        "vertex {first} ranks first; vertex 0 reaches {reached} of {len}, within {depth} edges and a length of {length}"
    ))
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a graph file")?;
    println!("{}", explore(path.as_ref())?);
    Ok(())
}

#[test]
fn it_explores_a_small_graph() -> Result<(), Box<dyn Error>> {
    let path = std::env::temp_dir().join(format!("warpfold-graph-{}.mtx", std::process::id()));
    let entries = "5 5 5\n1 2 0\n2 3 2\n1 3 5\n3 5 1.5\n4 3 1\n";
    std::fs::write(&path, format!("%%MatrixMarket matrix coordinate real general\n{entries}"))?;
    let said = explore(&path);
    std::fs::remove_file(path)?;
    assert_eq!(
        said?,
        "vertex 4 ranks first; vertex 0 reaches 4 of 5, within 2 edges and a length of 3.5"
    );
    Ok(())
}
