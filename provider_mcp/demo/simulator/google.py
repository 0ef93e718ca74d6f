"""Places API (New) and Geocoding v3."""

import hashlib
import json
import re
import secrets
from typing import Any

from provider_mcp.core.settings import GOOGLE_KEY
from provider_mcp.demo.simulator.messages import KEYS, Request, Response, as_json, number

_DAYS = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"
_PHOTOS = 10


def _error(code: int, status: str, message: str, reason: str | None = None) -> Response:
    details = {"details": [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason}]} if reason else {}
    return as_json({"error": {"code": code, "message": message, "status": status, **details}}, code)


def _place(serial: int) -> dict[str, Any]:
    place_id = f"ChIJsimulated{serial:014d}"
    # Of any 60 in a row, 12 have no site of their own, and one of those has closed.
    others = {3: None, 6: f"https://www.facebook.com/simulated.{serial}", 12: f"https://simulated{serial}.as.me/"}
    place = {
        "id": place_id,
        "displayName": {"text": f"Simulated Business {serial % 1000}", "languageCode": "en"},
        "formattedAddress": f"{serial % 90 + 1} Example Street, Sampleton EX1 2PL, UK",
        "primaryType": "lodging",
        "businessStatus": "CLOSED_PERMANENTLY" if serial % 60 == 18 else "OPERATIONAL",
        "rating": 4 if serial % 2 else 4.6,
        "userRatingCount": serial % 900,
        "websiteUri": others.get(serial % 15, f"http://business-{serial}.example/"),
        "googleMapsUri": f"https://maps.google.com/?cid={serial:019d}&g_mp={'S' * 68}",
        # Every fifth has no shopfront, and so no location. The rest lie on the meridian, whose 0 is left out.
        "location": None if serial % 5 == 0 else {"latitude": 51.47 + serial % 100 / 1e4},
        "nationalPhoneNumber": "01632 960001",
        "internationalPhoneNumber": "+44 1632 960001",
        "regularOpeningHours": {
            "weekdayDescriptions": [f"{day}: 9:00\u202fAM\u2009–\u20095:00\u202fPM" for day in _DAYS]
            + ["Sunday: Closed"]
        },
        "photos": [
            {
                "name": f"places/{place_id}/photos/{secrets.token_urlsafe(320)}",  # New at every call.
                "authorAttributions": [
                    {"displayName": f"Simulated Author {index}", "uri": f"//maps.google.com/maps/contrib/{index}"}
                ],
                "googleMapsUri": f"https://www.google.com/maps/place//data=!simulated{index}",
            }
            for index in range(_PHOTOS)
        ],
    }
    return {name: value for name, value in place.items() if value is not None}


def _masked(place: dict[str, Any], mask: list[str]) -> dict[str, Any]:
    return {name: value for name, value in place.items() if name in mask}


def places(request: Request) -> Response:
    if request.headers.get("x-goog-api-key") != KEYS[GOOGLE_KEY]:
        return _error(400, "INVALID_ARGUMENT", "API key not valid.", "API_KEY_INVALID")
    if photo := re.fullmatch(r"/v1/(places/[^/]+/photos/([^/]+))/media", request.path):
        if len(photo[2]) < 300:
            return _error(400, "INVALID_ARGUMENT", "The photo resource in the request is invalid.")
        uri = f"https://lh3.googleusercontent.com/place-photos/{photo[2][:150]}=w{request.query['maxWidthPx']}"
        if request.query.get("skipHttpRedirect") != "true":
            return Response(302, headers={"Location": uri})
        return as_json({"name": f"{photo[1]}/media", "photoUri": uri})
    mask = request.headers.get("x-goog-fieldmask", "").split(",")
    if mask == [""]:
        return _error(400, "INVALID_ARGUMENT", "FieldMask is a required parameter.")
    if request.path == "/v1/places:searchText":
        return _search(json.loads(request.body), mask)
    if serial := re.fullmatch(r"/v1/places/ChIJsimulated(\d{14})", request.path):
        return as_json(_masked(_place(int(serial[1])), mask))
    return _error(400, "INVALID_ARGUMENT", "The provided Place ID: unknown is not valid.\n")


def _search(body: dict[str, Any], mask: list[str]) -> Response:
    size, token = min(body.pop("pageSize", 20), 20), body.pop("pageToken", None)
    search = hashlib.shake_256(repr(sorted(body.items())).encode()).hexdigest(200)  # Google's tokens are long too.
    if token and not re.fullmatch(rf"{search}-\d+", token):
        return _error(400, "INVALID_ARGUMENT", "Request parameters for paging requests must match the first.")
    if body.get("includedType") in ("food", "establishment"):
        return _error(400, "INVALID_ARGUMENT", f"Unsupported types: {body['includedType']}.")
    if "nothing" in body["textQuery"]:
        return as_json({})
    first = number(body["textQuery"])
    serials = [n for n in range(first, first + 60) if n % 5 or body.get("includePureServiceAreaBusinesses")]
    start = int(token.partition("-")[2]) if token else 0
    fields = [field.removeprefix("places.") for field in mask]
    reply: dict[str, Any] = {"places": [_masked(_place(n), fields) for n in serials[start : start + size]]}
    if "nextPageToken" in mask and start + size < len(serials):
        reply["nextPageToken"] = f"{search}-{start + size}"
    return as_json(reply)


def geocoding(request: Request) -> Response:
    def failure(status: str, message: str, http_status: int = 200) -> Response:
        return as_json({"error_message": message, "results": [], "status": status}, http_status)

    address, point = request.query.get("address", ""), request.query.get("latlng", "51.4779,-0.0015")
    if request.query.get("key") != KEYS[GOOGLE_KEY]:
        return failure("REQUEST_DENIED", "The provided API key is invalid.")
    if not re.fullmatch(r"-?[\d.]+,-?[\d.]+", point):
        return failure("INVALID_REQUEST", "Invalid request. Invalid 'latlng' parameter.", 400)
    if "nothing" in address:
        return as_json({"results": [], "status": "ZERO_RESULTS"})
    latitude, longitude = map(float, point.split(","))
    results = [
        {
            "formatted_address": f"{index + 1} Simulated Road, Sampleton EX1 2PL, UK",
            "geometry": {"location": {"lat": latitude, "lng": longitude}, "location_type": "ROOFTOP"},
            "place_id": f"ChIJsimulated{number(address, point, index):014d}",
            "types": ["street_address"],
        }
        | ({"partial_match": True} if address and not re.search(r"\d", address) else {})
        for index in range(1 if address else 12)
    ]
    return as_json({"results": results, "status": "OK"})
