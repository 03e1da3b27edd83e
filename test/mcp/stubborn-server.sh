# An MCP server with one tool, whose calls it notes in the file $1 and never answers. It stays when its input ends.
# It signals its parent, the proxy, at the message with the number $2.
count=0
while read -r line; do
  count=$((count + 1))
  case $line in *'"tools/call"'*) printf '%s\n' "$line" >>"$1" ;; esac
  [ $count = "$2" ] && kill -s KILL $PPID
  case $line in *'"tools/list"'*)
    id=${line#*'"id":'}
    echo "{\"jsonrpc\":\"2.0\",\"id\":${id%%,*},\"result\":{\"tools\":[{\"name\":\"update\"}]}}"
    ;;
  esac
done
sleep 600
