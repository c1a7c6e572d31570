// The browser's side of WebGLTransport.cs: a WebSocket as two queues that C# polls, so it needs no callbacks into the
// build. Unity takes only ES5 here.

/**
 * @typedef {object} Link
 * @property {WebSocket | null} socket
 * @property {number} status
 * @property {{bytes: Uint8Array, arrivedMs: number}[]} incoming
 * @property {number} incomingBytes
 * @property {Uint8Array[]} waiting Messages from before the socket opened.
 * @property {number} waitingBytes
 */

var ThrongSocketLibrary = {
  $ThrongSockets: {
    CONNECTING: 0,
    OPEN: 1,
    UNREACHABLE: 2,
    ENDED: 3,
    UNREAD: 4,
    UNSENT: 5,
    TEXT: 6,
    OVERSIZED: 7,

    MAX_FRAME_BYTES: 4194304,
    MAX_INCOMING_FRAMES: 16384,
    MAX_INCOMING_BYTES: 67108864,
    MAX_UNSENT_BYTES: 1048576,

    lastId: 0,
    /** @type {Object<number, Link>} */
    links: {},

    /** @type {(link: Link, status: number) => void} */
    end: function (link, status) {
      if (link.status > ThrongSockets.OPEN) return;
      link.status = status;
      link.waiting = [];
      if (link.socket) link.socket.close();
    },

    /** @type {(link: Link, data: unknown) => void} */
    receive: function (link, data) {
      if (link.status !== ThrongSockets.OPEN) return;
      if (typeof data === "string") return ThrongSockets.end(link, ThrongSockets.TEXT);
      var bytes = new Uint8Array(/** @type {ArrayBuffer} */ (data));
      if (bytes.length > ThrongSockets.MAX_FRAME_BYTES) return ThrongSockets.end(link, ThrongSockets.OVERSIZED);
      // A page cannot stop reading a WebSocket, so frames that nobody takes end the connection instead.
      var isFull = link.incoming.length >= ThrongSockets.MAX_INCOMING_FRAMES;
      if (isFull || link.incomingBytes + bytes.length > ThrongSockets.MAX_INCOMING_BYTES) {
        return ThrongSockets.end(link, ThrongSockets.UNREAD);
      }
      link.incomingBytes += bytes.length;
      link.incoming.push({ bytes: bytes, arrivedMs: performance.now() });
    },
  },

  /** @type {(url: number) => number} */
  ThrongSocketOpen: function (url) {
    /** @type {Link} */
    var link = { socket: null, status: ThrongSockets.CONNECTING, incoming: [], incomingBytes: 0, waiting: [], waitingBytes: 0 };
    var id = ++ThrongSockets.lastId;
    ThrongSockets.links[id] = link;
    try {
      var socket = (link.socket = new WebSocket(UTF8ToString(url)));
    } catch (error) {
      link.status = ThrongSockets.UNREACHABLE;
      return id;
    }
    socket.binaryType = "arraybuffer";
    socket.onopen = function () {
      if (link.status !== ThrongSockets.CONNECTING) return;
      link.status = ThrongSockets.OPEN;
      link.waiting.splice(0).forEach(function (message) {
        socket.send(message);
      });
    };
    socket.onmessage = function (event) {
      ThrongSockets.receive(link, event.data);
    };
    socket.onclose = socket.onerror = function () {
      ThrongSockets.end(link, link.status === ThrongSockets.OPEN ? ThrongSockets.ENDED : ThrongSockets.UNREACHABLE);
    };
    return id;
  },

  /** @type {(id: number) => number} */
  ThrongSocketStatus: function (id) {
    var link = ThrongSockets.links[id];
    return link ? link.status : ThrongSockets.ENDED;
  },

  /** @type {(id: number, bytes: number, length: number) => void} */
  ThrongSocketSend: function (id, bytes, length) {
    var link = ThrongSockets.links[id];
    if (!link || !link.socket || link.status > ThrongSockets.OPEN) return;
    var isOpen = link.status === ThrongSockets.OPEN;
    var unsent = isOpen ? link.socket.bufferedAmount : link.waitingBytes;
    if (unsent + length > ThrongSockets.MAX_UNSENT_BYTES) return ThrongSockets.end(link, ThrongSockets.UNSENT);
    // A copy, since the heap is used again, and may be shared memory, which a socket does not take.
    var message = HEAPU8.slice(bytes >>> 0, (bytes >>> 0) + length);
    if (!isOpen) {
      link.waiting.push(message);
      link.waitingBytes += length;
    } else if (link.socket.readyState === WebSocket.OPEN) {
      link.socket.send(message);
    }
  },

  /** @type {(id: number) => number} The length of the next frame, or -1. */
  ThrongSocketNextLength: function (id) {
    var link = ThrongSockets.links[id];
    return link && link.incoming.length > 0 ? link.incoming[0].bytes.length : -1;
  },

  /** @type {(id: number, bytes: number) => number} Copies the next frame, and returns how many milliseconds ago it came. */
  ThrongSocketTake: function (id, bytes) {
    var link = ThrongSockets.links[id];
    var frame = link && link.incoming.shift();
    if (!frame) return 0;
    link.incomingBytes -= frame.bytes.length;
    HEAPU8.set(frame.bytes, bytes >>> 0);
    return performance.now() - frame.arrivedMs;
  },

  /** @type {(id: number) => void} */
  ThrongSocketClose: function (id) {
    var link = ThrongSockets.links[id];
    if (link) ThrongSockets.end(link, ThrongSockets.ENDED);
    delete ThrongSockets.links[id];
  },
};

autoAddDeps(ThrongSocketLibrary, "$ThrongSockets");
mergeInto(LibraryManager.library, ThrongSocketLibrary);
