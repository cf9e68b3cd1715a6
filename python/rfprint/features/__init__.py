"""The one public name that lives outside `rfprint` itself."""
