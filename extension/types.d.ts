// Declares the shapes that cross a boundary. Those of the websocket build on generated/protocol.d.ts.

/** x, y, width and height in CSS pixels, from the top-left corner of the page. */
type Rect = [number, number, number, number];
type Point = [number, number];
type Op = Protocol.Op;
type Feedback = StepBody["feedback"];

/** A change without the fields that the outbox adds. */
type Unstamped<Change> = Change extends unknown ? Omit<Change, keyof Stamp> : never;

// The globals of the extension's isolated world

/** replay/dualvcr_replay/redaction/patterns.py explains each of these. */
interface SecretPatterns {
  NAMES_A_SECRET: string;
  PASSWORD_WORDINGS: string[];
  LABELLED_SECRETS: string[];
  SECRET_FORMATS: string[];
  URL_PARAMETERS: string[];
  PARAMETER_RULES: string[][];
  DIGIT_GROUPS: string;
  DISTINCTIVE: string;
  KINDS: Record<string, string>;
  NEW_IN_TASK: string;
  NEW_IN_FIELD: string;
  KEY_FORMATS: { id: string; keywords: string[]; ignoresCase: boolean; pattern: string }[];
}

/** generated/secret-patterns.js sets this, and the entry points pass it on. */
declare var dualvcrSecretPatterns: SecretPatterns;

/** What a frame's content script offers to those of other frames, and to benchmarks. */
declare var dualvcrContent: {
  adoptSecrets(values: KnownSecrets): void;
  accessibleName(element: Element): string;
  capture(): FrameCapture;
};

// The websocket

/** An element, or a text, which has no tag. */
type SnapshotNode = { [Key in keyof Protocol.Node]: NonNullable<Protocol.Node[Key]> };

interface Snapshot extends Protocol.Snapshot {
  title: string;
  nodes: SnapshotNode[];
  truncated: boolean;
}

type Picture = Protocol.Picture;
type Proposal = Pick<Protocol.Suggestion, "text" | "op" | "value" | "score">;
type StepLabel = Required<Pick<Protocol.AddStep, "role" | "name" | "caption" | "op" | "value">>;

/** How an element is pressed. What is left out has its default: no keys held, the left button, and one click. */
type PressOptions = Pick<Protocol.AddStep, "modifiers" | "button" | "click_count">;

/** What some operations keep beside their value. */
type StepDetails = PressOptions &
  Pick<Protocol.AddStep, "point" | "destination" | "drop_point" | "distance" | "message">;

type StepBody = Required<Omit<Unstamped<Protocol.AddStep>, keyof StepDetails | "outputs">> &
  StepDetails &
  Pick<Protocol.AddStep, "outputs">;
type SmallChange = Unstamped<Exclude<Protocol.Change, Protocol.AddStep>>;
type Stamp = Pick<Protocol.Start, "id" | "session" | "at">;
type Change = Stamp & (StepBody | SmallChange);
type ModelStatus = Protocol.ModelStatus;

/** A line of the team's task list. */
type ListedTask = Protocol.Assignment;

type ServerMessage = Protocol.ServerMessage;

/** The server's answer to a request. */
type Answer = Extract<ServerMessage, { id: string | null }>;

// Between a frame and the worker

/** Where a frame element draws its document: page position = origin + scale × position in that viewport. */
interface Embedding {
  node: number;
  /** The token of the document inside, once it has introduced itself. */
  token: string | null;
  origin: [number, number];
  scale: number;
}

/** One frame's own document. */
interface FrameCapture extends Snapshot {
  token: string;
  isTop: boolean;
  /** For each node, a number that its element keeps for as long as it lives. 0 for text. */
  keys: number[];
  embeddings: Embedding[];
  secretBoxes: Rect[];
  /** A hash of what is on screen, which tells whether a picture still shows it. */
  look: number;
  /** A hash of what a model reads, which tells whether a suggestion still stands. */
  content: number;
  /** In a view, a count of the changes that only a picture shows. */
  repaints?: number;
  /** In a view, when the capture began and how many milliseconds it took. */
  capturedAt?: number;
  cost?: number;
}

/** An element in some frame. With the key 0, the frame itself. */
interface Address {
  token: string;
  key: number;
}

interface Offer {
  id: string;
  model: string;
  sure: boolean;
  nothingFits: boolean;
  shown: boolean;
  /** `content` is that of the frame when it was suggested, or null on a page that never stops changing. */
  suggestions: (Proposal &
    Address & {
      content: number | null;
      destinationKey: number;
      press: PressOptions;
      origin?: Protocol.Origin | null;
    })[];
}

/** A step as its frame knows it. The worker adds the other frames and the picture. */
interface Draft extends StepLabel, StepDetails {
  type: "draft";
  tab: number;
  capture: FrameCapture | null;
  target: number | null;
  /** When the pointer set out for the target. */
  approachedAt?: number;
  offer: Offer | null;
  taken: { index: number; edited: boolean } | null;
}

/** The capture that a top frame leaves as it unloads. */
interface UnloadSnapshot {
  type: "departure";
  tab: number;
  /** Null if the page itself is the cause, as with a link. */
  capture: FrameCapture | null;
  direction: "BACK" | "FORWARD" | null;
  offer: Offer | null;
}

/** What a frame has seen the page do after a step. The worker adds it to that step's outcome. */
type Reaction =
  | { type: "announcement"; role: Protocol.Announcement["role"]; text: string }
  | { type: "download"; name: string }
  | { type: "state"; step: string; state: Record<string, string> };

/** What waits in the outbox. */
type Entry = Change | (Stamp & (Draft | UnloadSnapshot | Reaction));

/** From the page's own world to the content scripts. */
type DialogReport = { isOpen: true; message: string } | { isOpen: false; isAccepted: boolean; text: string };

/** What a frame needs to know while it is being recorded. */
interface Assignment {
  session: string;
  tab: number;
  selectors: string[];
  /** Whether a workflow is being performed, which the user's next click or key stops. */
  isRunActive: boolean;
  /** The name of the output that the user's next click points at. */
  pointingAt: string | null;
  /** In case this page repeats them. */
  secrets: KnownSecrets;
  /** For an accepted suggestion to type. */
  taskSecrets: TaskSecret[];
}

/** What has been entered into secret fields, by the token of its document. Those of the task are under `task`. */
type KnownSecrets = Record<string, string[]>;

/** `TaskSecret` in replay/dualvcr_replay/redaction/task_secrets.py. */
interface TaskSecret {
  value: string;
  kind: string;
  isNew: boolean;
}

type ToFrame =
  | { type: "reassign" }
  | { type: "observe"; unhurried: boolean }
  | { type: "confirm"; unhurried: boolean }
  | { type: "offer"; offer: Offer | null }
  | { type: "edits"; offer: string; values: (string | null)[] }
  | { type: "boundary"; at: number }
  | { type: "catchUp" }
  | { type: "run"; isActive: boolean }
  | { type: "leaveField" }
  | { type: "point"; name: string | null }
  | { type: "secrets"; secrets: KnownSecrets }
  | { type: "traverse"; by: number }
  | { type: "perform"; offer: string; index: number; value: string | null };

type FromFrame =
  | { type: "hello" }
  | { type: "changed"; token: string; at: number; seen: boolean }
  | { type: "secrets"; secrets: KnownSecrets }
  | { type: "problem"; text: string }
  | { type: "stopRun" }
  | { type: "pointed"; element: Address | null }
  | { type: "accept"; offer: string; index: number; value: string | null };

// Between the panel and the worker

interface Settings {
  pairing: { url: string; token: string } | null;
  blind: boolean;
  selectors: string[];
  blockedSites: string[];
}

interface ListedStep extends StepLabel {
  message: string;
  id: string;
  at: number;
  feedback: Feedback;
  model?: string | null;
  picture: "fresh" | "stale" | "missing";
  /** Of its page, its frames and the address that it went to. */
  hosts?: string[];
  tab?: number;
  press?: PressOptions;
  warnings: string[];
}

/** An output that the user has pointed at while recording. */
interface ListedOutput extends Address, Pick<Protocol.PointedOutput, "name" | "kind"> {
  at: number;
  /** The step whose page has it, once there is one. */
  step: string | null;
  /** Its kind and size in words, once the server has read it. */
  summary: string;
}

interface Recording {
  id: string;
  task: string;
  blind: boolean;
  status: "recording" | "paused" | "finished" | "rejected";
  /** When it last stopped recording. A frame may hear of that a moment late. */
  stoppedAt: number;
  /** When it last went on after a pause. */
  resumedAt?: number;
  tabs: number[];
  /** The one of them that the user was last in. */
  front: number | null;
  /** For each tab to which Chrome has given a new id, the one that it had at first. */
  firstTabIds?: Record<number, number>;
  /** Those that Chrome has unloaded, and will reload by itself. */
  discardedTabs?: number[];
  /** As far as the user has written it. */
  answer: string;
  steps: ListedStep[];
  outputs?: ListedOutput[];
  problems: { text: string; count: number }[];
}

/** The workflow to which a task is bound, and what has become of "Do the rest". */
interface WorkflowRun {
  workflow: Protocol.BoundWorkflow;
  /** Whether the user has changed an input. */
  isEdited: boolean;
  status: "ready" | "running" | "confirming" | "stopped" | "failed" | "done";
  message: string;
  attempts: Protocol.Attempt[];
  /** The index of the move that is due, and how many there are. */
  move: number | null;
  moves: number;
  /** The step that is being shown. */
  step: Offer["suggestions"][number] | null;
  /** The move that the user has allowed to write. */
  confirmed: number | null;
  outputs: Protocol.Instruction["outputs"];
}

interface PanelState {
  settings: Settings;
  connection: { state: "unpaired" | "connecting" | "connected" | "silent" | "refused"; detail: string };
  /** Who the server knows us as. */
  member: string;
  model: ModelStatus | null;
  recording: Recording | null;
  /** The task that has been handed out and not yet finished. */
  listedTask: ListedTask | null;
  /** The ids of changes that the server has not yet committed. */
  unsaved: string[];
  /** Those that it has refused. They are kept. */
  refused: { id: string; reason: string }[];
  lastAccept: { at: number; subject: string; error: string };
  naming: { awaited: Pick<ListedOutput, "name" | "kind"> | null; error: string };
  run: WorkflowRun | null;
  mayEditInputs: boolean;
  /** Why the server does not have the recording, if it does not. */
  missing: string;
  /** Why the outbox is waiting although the server is there. */
  holdUp: string;
  /** The tab in front, and what is known about it. */
  tab: {
    id: number;
    recorded: boolean;
    obstacle: string;
    settled: boolean;
    thinking: boolean;
    offer: Offer | null;
    /** For each of its suggestions, the value that the user has given it. */
    edits: (string | null)[];
  } | null;
}

type Command =
  | { type: "pair"; link: string }
  | { type: "configure"; settings: Partial<Omit<Settings, "pairing">> }
  | { type: "countStepsOn"; sites: string[] }
  | {
      type: "start";
      task: string;
      tab?: number;
      website?: string | null;
      answer?: string | null;
      workflow?: string | null;
    }
  | { type: "listWorkflows" | "doTheRest" | "stopRun" | "openFirstPage" }
  | { type: "pointAtOutput"; output: PanelState["naming"]["awaited"] }
  | { type: "setInput"; name: string; values: string[] }
  | { type: "confirmStep"; move: number }
  | { type: "answer"; answer: string }
  | { type: "next" }
  | { type: "skip"; reason: string }
  | { type: "leave" }
  | { type: "pause" }
  | { type: "resume" }
  | { type: "adopt"; tab: number }
  | { type: "undo" }
  | { type: "finish"; rejected: boolean; answer?: string }
  | { type: "accept"; offer: string; index: number; value: string | null }
  | { type: "edit"; subject: string; value: string | null }
  | { type: "sendAgain" | "readRefused" | "discardRefused" }
  | { type: "state" }
  | { type: "catchUp" }
  | { type: "capture"; tab?: number };
