/* The types of the data that the C code in this folder writes, and of the page's own objects. Times
 * are in nanoseconds. In a list of numbers, a "cost" is eight of them: calls, raw time, net time,
 * waiting time, the part of that which is known to be preemption, and three "margins". Those say
 * how far the range reaches below and above the net running time, and how much further above with
 * waiting. */

interface PageData {
    /**
     * For each node: how many nodes back its parent is, its function, its number of pruned paths,
     * its own cost, the cost of its pruned paths, its inclusive margins, its untimed calls, and 1 if
     * it holds the time of untimed callees.
     */
    tree: number[];
    /** For each edge: the caller or -1, the callee, and the two costs of an Edge. */
    edges: number[];
    prunedEdges: number;
    functions: FunctionData[];
    prunedFunctions: {count: number; cost: number[]};
    timeline?: TimelineData;
    noTimeline?: string;
    difference?: DifferenceData;
    overview: OverviewData;
}

interface OverviewData {
    version: string;
    processes: {program: string; host: string; trace: string; pid: number; arguments: string[]}[];
    processCount: number;
    threadCount: number;
    pathCount: number;
    startMs: number;
    elapsed: number;
    ended: string;
    complete: boolean;
    hasClock: boolean;
    hasSummary: boolean;
    isSampled: boolean;
    raw: boolean;
    running: boolean;
    warnings: string[];
}

interface FunctionData {
    id: number;
    label: string;
    signature?: string;
    module: string | null;
    file: string | null;
    line: number;
    totals?: FunctionMarks & {exclusive: number[]; inclusive: number[]};
    latency?: LatencyData;
    source?: {state: SourceState; cut: boolean; lines: string[]};
}

type SourceState = 'unreadable' | 'verified' | 'changed' | 'older' | 'newer';

interface Marks {
    untimed: number;
    /** Its exclusive time includes that of untimed callees. */
    holdsUntimed: boolean;
    open?: boolean;
    lowerBound?: boolean;
}

interface FunctionMarks extends Marks {
    /** The upper margin of the inclusive time of the calls that were timed. */
    timedAbove: number;
}

interface LatencyData {
    min: number;
    p50: number;
    p90: number;
    p99: number;
    p999: number;
    max: number;
    /** For each bar: the shortest duration that belongs to it, and its number of calls. */
    bars: number[];
}

interface TimelineData {
    from: number;
    step: number;
    hasFibers: boolean;
    misplaced: number;
    /** For each node: how many nodes back its parent is, and its function. */
    nodes: number[];
    /**
     * For each slot that a bucket uses: its distance from the previous used slot, and its cost. A
     * node has two slots: first its own, and then that of its pruned paths.
     */
    buckets: number[][];
    shortestCall: number;
    lanes: LaneData[];
}

interface LaneData {
    /** null if several threads share the lane. */
    name: string | null;
    threads: number;
    isWaiting: boolean;
    cost: number[];
    /** For each bucket, three percentages of its width: running, waiting, and not recorded. */
    activity: number[];
    /**
     * For each call: its function, its depth, its start since the previous call's start, its
     * duration, the time that it was switched out, and 1 if it is cut.
     */
    calls: number[];
}

interface DrawnCall {
    fn: number;
    depth: number;
    start: number;
    duration: number;
    /** The duration without the time in which other fibers ran, as tables count it. */
    inclusive: number;
    /** The call's entry or exit is not among the events, so it lasted longer than shown. */
    isCut: boolean;
}

type Change = [
    base: number | null,
    now: number | null,
    verdict: string,
    baseLow: number | null,
    baseHigh: number | null,
    nowLow: number | null,
    nowHigh: number | null,
];

interface Changes {
    calls: Change;
    exclusive: Change;
    inclusive: Change;
}

interface ChangedRow extends Changes {
    /** -1 for a function that has vanished, which has a label instead. */
    fn: number;
    label?: string;
    depth: number;
    match: string;
}

interface DifferenceData extends Changes {
    base: string;
    baseRuns: number;
    newRuns: number;
    paths: {pruned: number; rows: ChangedRow[]};
    functions: {pruned: number; rows: ChangedRow[]};
}

/** A time as it was measured, and the range in which the untraced program's time lies. */
interface Bounds {
    low: number;
    time: number;
    high: number;
}

interface Cost {
    calls: number;
    raw: number;
    net: number;
    waiting: number;
    preempted: number;
    below: number;
    above: number;
    aboveWaiting: number;
}

/** A node of a call tree, in either direction. */
interface Frame {
    marks?: Marks;
    fn: number;
    label: string;
    parent: Frame | null;
    depth: number;
    /** In both costs, `calls` is the number of calls of this frame alone. */
    exclusive: Cost;
    inclusive: Cost;
    children: Frame[];
    /** Fills in the children, which a bottom-up tree makes only on demand. */
    grow?: () => void;
    changed?: ChangedRow;
}

interface FunctionRow {
    fn: number;
    label: string;
    exclusive: Cost;
    inclusive: Cost;
    marks?: FunctionMarks;
}

interface Edge {
    caller: number;
    callee: number;
    /** These times are counted as in --callers and --callees, so they add up under recursion. */
    asCaller: Cost;
    asCallee: Cost;
}

/** The figures of the whole run, or of a range of it. */
interface Scope {
    topDown: Frame;
    bottomUp?: Frame;
    total: Cost;
    /** The time of pruned paths. */
    pruned: Cost;
    rows: FunctionRow[];
    edges: Edge[];
}

type Direction = 'down' | 'up' | 'difference';

interface State {
    raw: boolean;
    running: boolean;
    direction: Direction;
    widths: 'now' | 'base';
    table: 'functions' | 'tree' | 'changes';
    search: string;
    selected: number;
    /** The selected range: its first bucket, and the bucket after its last. */
    range: [number, number] | null;
    dark: boolean;
}

interface Column<Row> {
    title: string;
    kind: 'name' | 'time' | 'count' | 'share';
    cell: (row: Row) => string | Node;
    /** Gives the value to sort by. A column without it cannot be sorted. */
    key?: (row: Row) => number | string;
    /** The column is hidden in a narrow window. */
    optional?: boolean;
}

/**
 * A box is what d3-flame-graph draws. A box without a frame stands for the frames that got no box
 * of their own.
 */
interface Box {
    name: string;
    value: number;
    children: Box[];
    frame: Frame | null;
    parent: Box | null;
    others?: Frame[];
    element?: SVGGElement;
}

interface FlameChart {
    (selection: unknown): void;
    width(pixels: number): FlameChart;
    cellHeight(pixels: number): FlameChart;
    inverted(rootOnTop: boolean): FlameChart;
    transitionDuration(ms: number): FlameChart;
    tooltip(tip: object): FlameChart;
}

interface D3Selection {
    datum(data: Box): D3Selection;
    call(chart: FlameChart): D3Selection;
    selectAll(selector: string): D3Selection;
    interrupt(): D3Selection;
    each(visit: (this: SVGGElement, node: {data: Box}) => void): D3Selection;
}

declare const flamegraph: {default(): FlameChart};
declare const d3: {
    select(element: Element): D3Selection;
    ticks(from: number, to: number, count: number): number[];
};
