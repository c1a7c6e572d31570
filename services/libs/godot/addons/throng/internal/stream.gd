extends RefCounted
## A TCP connection to a host's name, with TLS if its address asks for that. Nothing here blocks.

const Address := preload("address.gd")

## Why it has ended, or empty.
var error := ""

var _address: Address
var _options: TLSOptions
var _lookup := IP.RESOLVER_INVALID_ID
var _candidates: Array = []
var _tcp := StreamPeerTCP.new()
var _tls: StreamPeerTLS
## Null until it is open.
var _peer: StreamPeer


func _init(address: Address, options: TLSOptions) -> void:
	_address = address
	_options = options
	if address.host.is_valid_ip_address():
		_candidates = [address.host]
	else:
		_lookup = IP.resolve_hostname_queue_item(address.host)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and _lookup != IP.RESOLVER_INVALID_ID:
		IP.erase_resolve_item(_lookup)


## Moves the opening on, and returns whether it is done.
func open() -> bool:
	if _peer:
		return true
	if _lookup != IP.RESOLVER_INVALID_ID:
		_resolve()
	elif _tls:
		_secure()
	else:
		_connect()
	return _peer != null


## What has come, up to about `most` bytes.
func read(most: int) -> PackedByteArray:
	var bytes := PackedByteArray()
	# Never more than is there: Godot drops all of a read that meets the end of the stream.
	while bytes.size() < most and not error:
		var count := _available()
		if count <= 0:
			break
		var piece: PackedByteArray = _peer.get_partial_data(count)[1]
		if piece.is_empty():
			break
		bytes.append_array(piece)
	return bytes


## Returns how many of the bytes it took.
func write(bytes: PackedByteArray) -> int:
	return _peer.put_partial_data(bytes)[1] if _is_connected() else 0


func _resolve() -> void:
	var status := IP.get_resolve_item_status(_lookup)
	if status == IP.RESOLVER_STATUS_WAITING:
		return
	if status == IP.RESOLVER_STATUS_DONE:
		_candidates = IP.get_resolve_item_addresses(_lookup)
	IP.erase_resolve_item(_lookup)
	_lookup = IP.RESOLVER_INVALID_ID
	# Godot would keep the answer for good, and a gateway's address can change.
	IP.clear_cache(_address.host)
	if _candidates.is_empty():
		error = "the host's name is not known"


func _connect() -> void:
	_tcp.poll()
	if _tcp.get_status() == StreamPeerTCP.STATUS_CONNECTED:
		_tcp.set_no_delay(true)
		if _address.is_secure:
			_tls = StreamPeerTLS.new()
			_tls.connect_to_stream(_tcp, _address.host, _options)
		else:
			_peer = _tcp
	elif _tcp.get_status() != StreamPeerTCP.STATUS_CONNECTING:
		if _candidates.is_empty():
			error = "cannot connect"
			return
		_tcp = StreamPeerTCP.new()
		_tcp.connect_to_host(str(_candidates.pop_front()), _address.port)


func _secure() -> void:
	if _tls.get_status() == StreamPeerTLS.STATUS_HANDSHAKING:
		_tls.poll()
	if _tls.get_status() == StreamPeerTLS.STATUS_CONNECTED:
		_peer = _tls
	elif _tls.get_status() != StreamPeerTLS.STATUS_HANDSHAKING:
		error = "the TLS handshake failed, or the certificate is not trusted"


func _available() -> int:
	if _is_connected() and _peer.get_available_bytes() == 0:
		if _tls:
			_tls.poll()
		else:
			_tcp.poll()
	if _is_connected():
		return _peer.get_available_bytes()
	error = "the connection has ended"
	return 0


func _is_connected() -> bool:
	if _tls:
		return _tls.get_status() == StreamPeerTLS.STATUS_CONNECTED
	return _tcp.get_status() == StreamPeerTCP.STATUS_CONNECTED
